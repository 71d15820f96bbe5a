/* The truth: every object, and one ordered history of changes to them.
 *
 * A collection holds one resource, whatever its versions. An entry is one name in it. A revision
 * numbers a change, and is the resourceVersion of the object that it made.
 *
 * 1. Revisions rise by one with each change, across all collections.
 * 2. The history holds the newest changes, at most `history_limit` of them, and fewer if the old
 * versions in them come to more than `byte_limit`.
 * 3. A collection has every one of its changes after revision `compacted`. So its state at any
 *    revision from `compacted` on can be rebuilt, and a watch can start there.
 * 4. An entry exists while it has an object or a change in the history.
 * 5. An object never changes. A deletion carries the last state, with the deletion's revision.
 */
#pragma once

#include "common/base/map.h"
#include "fakeapi/store/change.h"

struct store;
struct collection;

/* That of the newest change. */
int64_t store_revision(const struct store *store);

size_t store_history_limit(const struct store *store);

/* A resource's `storage`. */
const char *collection_name(const struct collection *collection);

/* The collection after `previous` by name, or the first for NULL. NULL after the last. */
struct collection *store_next_collection(const struct store *store,
                                         const struct collection *previous);

#define STORE_EACH_COLLECTION(each, store)                                                         \
    for (struct collection *each = store_next_collection(store, NULL); each;                       \
         each = store_next_collection(store, each))

/* A walk over a collection's entries, by key. The store must not change meanwhile. */
struct store_cursor {
    struct text key;
    struct object *object;   /* borrowed; NULL if it has been deleted */
    struct map_entry *entry; /* NULL after the last */
};
struct store_cursor store_first(const struct collection *collection);
struct store_cursor store_next(struct store_cursor cursor);

/* What the entry of a cursor or of a change holds now. It lasts while it holds an object. */
struct object *store_entry_object(const struct map_entry *entry);

#define STORE_EACH(cursor, collection)                                                             \
    for (struct store_cursor cursor = store_first(collection); cursor.entry;                       \
         cursor = store_next(cursor))

/* Made on first use. It lasts as long as the store, unless a reclaimer forgets it. */
struct collection *store_collection(struct store *store, const char *name);

/* Objects returned are borrowed, and last until the next change. NULL if there is none. */
struct object *store_get(const struct collection *collection, const char *key);
struct object *store_find(struct store *store, const char *collection, const char *key);

/* Has the processor begin to fetch what a change to each of those names will read. */
void store_prefetch(const struct collection *collection, const struct key_batch *batch);

/* References to all that a collection holds now, by key. The caller frees the list. */
object_list store_list(const struct collection *collection);

/* The same for one namespace, or for all with "". */
object_list store_list_in(const struct collection *collection, const char *namespace);

/* How many objects it holds now. */
size_t collection_count(const struct collection *collection);

/* That of its newest change, or 0. */
int64_t collection_revision(const struct collection *collection);

/* Adds the object, or replaces the one that has its key. See `object_new` for `json`. Both this and
 * `store_remove` return the change's object, borrowed. */
struct object *store_put(struct store *store, struct collection *collection, struct text json,
                         bool is_verbatim, enum author author);

/* `current` must be in the store. Its last state is `last_json`, or its own if that is absent. */
struct object *store_remove(struct store *store, struct object *current, struct text last_json,
                            enum author author);
