/* The truth: every object, and one ordered history of changes to them.
 *
 * A collection holds one resource, whatever its versions. An entry is one name in it. A revision
 * numbers a change, and is the resourceVersion of the object that it made.
 *
 * 1. Revisions rise by one with each change, across all collections.
 * 2. The history holds the newest changes, at most `history_limit` of them.
 * 3. A collection has every one of its changes after revision `compacted`. So its state at any
 *    revision from `compacted` on can be rebuilt, and a watch can start there.
 * 4. An entry exists while it has an object or a change in the history.
 * 5. An object never changes. A deletion carries the last state, with the deletion's revision.
 */
#pragma once

#include "common/base/clock.h"
#include "common/base/map.h"
#include "fakeapi/store/object.h"

#include <bsd/sys/queue.h>

enum author {
    AUTHOR_SERVER, /* its own bookkeeping, and what it was told to load */
    AUTHOR_TAPE,
    AUTHOR_FAULT,
    AUTHOR_SCENARIO,
    AUTHOR_SUBJECT,
    AUTHOR_CLIENT,  /* any other client */
    AUTHOR_CLUSTER, /* behind a proxy, anyone who did not come through it */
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

    struct map_entry *entry;
    TAILQ_ENTRY(change) in_history, in_collection, in_entry;
};
TAILQ_HEAD(changes, change);

struct collection {
    char *name; /* a resource's `storage` */
    struct map entries;
    struct changes changes;
    int64_t compacted;

    /* The watch module's: all, those that a fault may be holding back, and the index of all. */
    LIST_HEAD(, watch) watches, blocked;
    struct map watch_index;
};

struct store {
    const struct clock *clock;
    int64_t revision;
    struct map collections;
    struct changes history;
    size_t history_size, history_limit;
    /* How many observers are being told of something. The store may change only while none is. */
    int readers;
    /* Hears of each change once it is made. It must not write to the store. */
    void (*on_change)(void *context, const struct change *change);
    /* Hears that a collection's `compacted` has moved. It may be NULL. */
    void (*on_loss)(struct collection *collection);
    void *context;
    /* In a mirror, resourceVersions are not revisions: this gives the JSON of each, to be freed. */
    char *(*stamp)(void *context, const struct collection *collection, struct text json,
                   bool is_deletion);
    void *stamp_context;
};

void store_init(struct store *store, const struct clock *clock, size_t history_limit);
void store_free(struct store *store);

/* Made on first use. It lasts as long as the store. */
struct collection *store_collection(struct store *store, const char *name);

/* Objects returned are borrowed, and last until the next change. NULL if there is none. */
struct object *store_get(const struct collection *collection, const char *key);
struct object *store_find(struct store *store, const char *collection, const char *key);

/* The object with that resourceVersion, which is JSON, as far back as the history goes; or NULL. */
struct object *store_get_version(const struct collection *collection, const char *key,
                                 struct text version);

/* What an entry of a collection's map held at a revision from `compacted` on. */
struct object *store_entry_at(const struct map_entry *slot, int64_t revision);

/* References to all that a collection holds now, by key. The caller frees the list. */
object_list store_list(const struct collection *collection);

/* Adds the object, or replaces the one that has its key. See `object_new` for `json`. Both this and
 * `store_remove` return the change's object, borrowed. */
struct object *store_put(struct store *store, struct collection *collection, struct text json,
                         bool is_verbatim, enum author author);

/* `current` must be in the store. Its last state is `last_json`, or its own if that is absent. */
struct object *store_remove(struct store *store, struct object *current, struct text last_json,
                            enum author author);

/* The collection's first change after a revision from `compacted` on, or NULL. */
struct change *store_change_after(const struct collection *collection, int64_t revision);

/* The revision at `time`, or the oldest that can still be read. */
int64_t store_revision_at(const struct store *store, const struct collection *collection,
                          nanoseconds time);
