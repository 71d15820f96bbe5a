/* One change to the store, and who made it. */
#pragma once

#include "common/base/clock.h"
#include "fakeapi/store/object.h"
#include <bsd/sys/queue.h>

enum author {
    AUTHOR_SERVER, /* its own bookkeeping, and what it was told to load */
    AUTHOR_TAPE,
    AUTHOR_FAULT,
    AUTHOR_SCENARIO,
    AUTHOR_SUBJECT,
    AUTHOR_CLIENT,    /* any other client */
    AUTHOR_CLUSTER,   /* behind a proxy, anyone who did not come through it */
    AUTHOR_COMPANION, /* a program that kubetape starts beside the subject */
};
const char *author_name(enum author author);

enum change_type { CHANGE_ADDED, CHANGE_MODIFIED, CHANGE_DELETED };
const char *change_type_name(enum change_type type);

/* Valid while its revision is after its collection's `compacted`. */
struct change {
    enum change_type type;
    struct object *object;
    struct object *previous; /* NULL if it was added */
    enum author author;
    nanoseconds time;
    uint64_t bytes_before; /* the store's `outdated_bytes` then */

    struct map_entry *entry;
    TAILQ_ENTRY(change) in_history, in_collection, in_entry;
};
TAILQ_HEAD(changes, change);
