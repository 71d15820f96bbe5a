/* What a store holds, and the ways into its history. store.h has the invariants. */
#pragma once

#include "common/base/map.h"
#include "fakeapi/store/change.h"
#include "fakeapi/store/pack.h"

struct collection {
    char *name; /* a resource's `storage` */
    struct map entries;
    struct changes changes;
    int64_t compacted;
    size_t count;            /* of its objects */
    bool has_unknown_fields; /* it has held an object that protobuf cannot carry whole */

    /* The watch module's: all, those that a fault may be holding back, and the index of all. */
    LIST_HEAD(, watch) watches, blocked;
    struct map watch_index;
};

/* What the store held at `revision` is in `outdated`, or still in the store. */
struct snapshot {
    int64_t revision;
    size_t count; /* of those objects */
    struct pack outdated;
    LIST_ENTRY(snapshot) link;
};

struct store {
    const struct clock *clock;
    int64_t revision;
    struct map collections;
    struct changes history;
    size_t history_size, history_limit;
    uint64_t outdated_bytes; /* of all the versions that only the history has ever held */
    size_t byte_limit;       /* on those that it still holds */
    LIST_HEAD(, snapshot) snapshots;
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

/* Frees a collection that has no entry and no watch. Nobody may still have one of its objects. */
void store_forget_collection(struct store *store, struct collection *collection);

/* The newest change to that name, or NULL. Older ones precede it by `in_entry`. */
const struct change *store_last_change(const struct collection *collection, const char *key);

/* The object with that resourceVersion, which is JSON, as far back as the history goes; or NULL. */
struct object *store_get_version(const struct collection *collection, const char *key,
                                 struct text version);

/* What an entry of a collection's map held at a revision from `compacted` on. */
struct object *store_entry_at(const struct map_entry *slot, int64_t revision);

/* The collection's first change after a revision from `compacted` on, or NULL. */
struct change *store_change_after(const struct collection *collection, int64_t revision);

/* The revision at `time`, or the oldest that can still be read. */
int64_t store_revision_at(const struct store *store, const struct collection *collection,
                          nanoseconds time);
