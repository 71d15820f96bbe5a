/* How writes to one resource differ from writes to any other.
 *
 * A write goes through `complete`, the record of field managers, `admit`, `prepare`, `check` and
 * `approve`, in the real server's order. So a client owns the defaults, and not what admission
 * adds. Mutating webhooks come between `admit` and `prepare`. */
#pragma once

#include "fakeapi/request/state.h"
#include "fakeapi/resources/rule.h"

enum rule_flags {
    COUNTS_GENERATIONS = 1 << 0,
    KEEPS_STATUS_ON_CREATE = 1 << 1,
    CREATES_ON_UPDATE = 1 << 2,
    NEEDS_VERSION_ON_UPDATE = 1 << 3,
    RETURNS_DELETED = 1 << 4, /* and not a Status */
    ORPHANS_BY_DEFAULT = 1 << 5,
    NAME_IS_LABEL = 1 << 6, /* a DNS label, and not a subdomain */
    NAME_IS_FREE = 1 << 7,  /* anything that a path can hold */
    TAKES_ANY_FINALIZER = 1 << 8,
    ALLOCATES = 1 << 9, /* `prepare` takes what no other object has, and refuses what one has */
    STATUS_TAKES_ANY_FINALIZER = 1 << 10,
};

/* `old` is NULL on creation. Lists of paths are comma-separated. Trees are borrowed, and all but
 * `check` may change `object`. */
struct rules {
    const char *storage;
    unsigned flags;
    /* Defaults that depend on more than defaults.txt can say. */
    void (*complete)(const struct request *request, tree *object);
    /* What the server itself adds, or refuses. */
    bool (*prepare)(struct request *request, tree *object, tree *old);
    void (*check)(struct validator *self, tree *object, tree *old);
    const char *immutable;
    const char *also_counted;  /* a path in the metadata whose changes make a new generation */
    const char *beyond_status; /* what a write to the status cannot change; "spec" if NULL */
    const char *idle;          /* what kubetape fails to do with such an object, for a warning */
    const char *idle_with;     /* a path without which there is nothing to do, or NULL */
    const char *plugin;        /* which does do that, if the server runs it */
    int64_t generations_since; /* the release from which it has COUNTS_GENERATIONS too, or 0 */
    const char *kept_status;   /* a path in the status that a new object may bring along */
    int64_t kept_status_since; /* from this release */
    /* What built-in admission adds or refuses, outside subresources. It may be called twice. */
    bool (*admit)(struct request *request, tree *object, tree *old);
    /* What built-in admission refuses once the object is known to be valid. */
    bool (*approve)(struct request *request, tree *object, tree *old);
    /* The seconds that it gets to stop. `asked` is negative if the request does not say. */
    int64_t (*grace_period)(const struct object *object, int64_t asked);
    /* Starts a deletion, on an object that has just been marked. */
    bool (*begin_deletion)(struct request *request, tree *object);
};

struct rules rules_of(const struct request *request);

/* Answers 422 unless `object` may be stored in place of `old`, which is NULL for a new one. */
bool rules_validate(struct request *request, tree *object, tree *old);

/* The paths that a write to the request's endpoint leaves as they are. */
const char *rules_out_of_reach(const struct request *request);
