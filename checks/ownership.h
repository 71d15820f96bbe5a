/* What an owner reference means, by the rules that a collector must follow. */
#pragma once

#include "checks/view.h"

enum owner_state {
    OWNER_THERE,
    OWNER_GONE,         /* or another object has its name */
    OWNER_UNKNOWN_KIND, /* nothing serves it, so nobody can tell */
    OWNER_OUT_OF_SCOPE, /* a namespaced kind, named by a cluster-scoped object */
};

struct owner {
    enum owner_state state;
    const struct resource *resource; /* unless its kind is unknown */
    struct object *object;           /* if it is there; the store's, until that changes */
};

/* `reference` is one of the `ownerReferences` of an object in `namespace`. */
struct owner ownership_resolve(struct fakeapi *api, const char *namespace, struct text reference);

/* Where the owner would be in its collection. The caller frees it. */
char *ownership_key(struct owner owner, const char *namespace, struct text reference);

/* Borrowed from the object; absent if it has none. */
struct text ownership_references(const struct object *object);

/* Whether it names owners, and all of them are gone. */
bool ownership_is_orphan(struct fakeapi *api, const struct object *object);

bool ownership_has_finalizer(struct text object, const char *finalizer);

/* Whether it is being deleted, and still has that finalizer. */
bool ownership_waits_for(const struct object *object, const char *finalizer);

/* Whether the change is the subject's deleting an object that was not on its way out. */
bool ownership_is_collection(const struct change *change, const struct request *request);

/* Since when every version of a dependent has had an owner, or NEVER; and whether there was one
 * before. Both are named by UID. */
nanoseconds ownership_shown_since(const struct seen_object *known, struct text dependent,
                                  struct text owner, bool *was_otherwise);

uint64_t ownership_fingerprint(const struct object *object);
