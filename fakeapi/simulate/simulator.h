/* What a simulator is, and what it can do. */
#pragma once

#include "fakeapi/request/state.h"
#include "fakeapi/verbs/call.h"

struct simulation {
    struct fakeapi *api;
    unsigned chosen;
    object_list queue; /* of objects to look at again, as they once were */
    struct map queued;
    struct timer drain, tick;

    struct map dependents; /* by "OWNER-UID/UID" */
    struct map pods;       /* that are bound, by "NODE/UID" */
    struct map timed;      /* those of them that run, and may change with time; by "NODE/UID" */
    struct map used;       /* by "NODE RESOURCE", the `quantity` that its running pods request */
    struct map residents;  /* by namespace, an int64_t: how many objects it has */
    struct map volumes;    /* and claims, and the pods that use those; see volumes.c */
    bool only_tidies;      /* its collector is that of SIMULATE_TIDYING */
    struct map of_clients; /* then the set of the UIDs that clients have created */
    uint32_t addresses_given;
};

struct simulator {
    /* Keeps its indexes, and asks for visits. It must not write. Either object may be NULL. */
    void (*note)(struct simulation *self, struct object *before, struct object *after);
    /* Acts on an object that has changed, or that a visit was asked for. */
    void (*visit)(struct simulation *self, struct object *object);
    /* Once a second, unless it is NULL. */
    void (*tick)(struct simulation *self);
};

/* Asks for a visit to whatever has that object's name by then. It may be NULL. */
void simulation_visit(struct simulation *self, struct object *object);

static inline bool object_is(const struct object *object, const char *collection)
{
    return object && string_equal(object->collection->name, collection);
}

/* Writes. A failure is no matter: whatever caused it is a change, which brings another visit. */
void simulation_create(struct simulation *self, const char *format, ...) PRINTF(2, 3);
void simulation_delete(struct simulation *self, const struct object *object, const char *options);
/* Replaces an object, or its subresource, with a changed tree of it. */
void simulation_put(struct simulation *self, const struct object *object, const char *subresource,
                    tree *changed);
void simulation_drop_finalizer(struct simulation *self, const struct object *object,
                               const char *finalizer);
