/* How writes to one resource differ from writes to any other. */
#pragma once

#include "fakeapi/rest/rest.h"

enum rule_flags {
    COUNTS_GENERATIONS = 1 << 0,
    KEEPS_STATUS_ON_CREATE = 1 << 1,
    CREATES_ON_UPDATE = 1 << 2,
    NEEDS_VERSION_ON_UPDATE = 1 << 3,
    RETURNS_DELETED = 1 << 4, /* and not a Status */
    ORPHANS_BY_DEFAULT = 1 << 5,
    NAME_IS_LABEL = 1 << 6, /* a DNS label, and not a subdomain */
    NAME_IS_FREE = 1 << 7,  /* anything that a path can hold */
};

struct rules {
    const char *storage;
    unsigned flags;
    /* Completes and checks an object before it is stored. `old` is NULL on creation. */
    bool (*prepare)(struct request *request, tree *object, tree *old);
    /* Starts a deletion, on an object that has just been marked. */
    bool (*begin_deletion)(struct request *request, tree *object);
    /* Does what one of the real server's own controllers would do next. */
    void (*follow_up)(struct request *request, struct object *object);
};

struct rules rules_of(const struct request *request);

/* Names, labels and owner references. */
bool rules_check_metadata(struct request *request, tree *object);

/* Whether the request's namespace takes new objects. */
bool rules_check_namespace(struct request *request, const char *name);

/* The request's Kind, and the object's name. */
struct culprit rules_culprit(const struct request *request, tree *object);

/* Adds each member of `defaults` that the spec lacks, if this release has such a field. */
void rules_default_spec(const struct request *request, tree *object, tree *defaults);

bool service_prepare(struct request *request, tree *service, tree *old);

bool pod_prepare(struct request *request, tree *pod, tree *old);

/* The seconds that a pod gets to stop. `asked` is negative if the request does not say. */
int64_t pod_grace_period(const struct object *pod, int64_t asked);

bool definition_prepare(struct request *request, tree *definition, tree *old);
bool definition_begin_deletion(struct request *request, tree *definition);
void definition_follow_up(struct request *request, struct object *definition);
