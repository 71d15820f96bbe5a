#include "fakeapi/store/store.h"

#include "common/json/scan.h"
#include "fakeapi/store/state.h"
#include <assert.h>

enum { BYTES_PER_REVISION = 8 * 1024, FEWEST_BYTES = 64 * 1024 * 1024, CACHE_LINE = 64 };

struct entry {
    struct object *object; /* NULL once deleted */
    struct changes changes;
};

void store_init(struct store *store, const struct clock *clock, size_t history_limit)
{
    /* Revision 0 means "any" to a client, so even an empty store is past it. */
    *store = (struct store){.clock = clock, .revision = 1, .history_limit = history_limit};
    store->byte_limit =
        MAX(MIN(history_limit, SIZE_MAX / BYTES_PER_REVISION) * BYTES_PER_REVISION, FEWEST_BYTES);
    TAILQ_INIT(&store->history);
}

static bool is_overfull(const struct store *store)
{
    return store->history_size > MAX(store->history_limit, 1) ||
           (store->history_size > 1 &&
            store->outdated_bytes - TAILQ_FIRST(&store->history)->bytes_before > store->byte_limit);
}

/* The oldest changes have long left the processor's cache. What each leads to is fetched in steps,
 * as it nears the front. */
static void prefetch_oldest(const struct store *store)
{
    __asm__ volatile(""); /* or GCC takes the function to do nothing, and drops the call */
    const struct change *first = TAILQ_FIRST(&store->history);
    const struct change *second = first ? TAILQ_NEXT(first, in_history) : NULL;
    if (!second)
        return;
    __builtin_prefetch(first->entry->value);
    if (first->previous)
        __builtin_prefetch(first->previous->name); /* the allocator looks at what follows it */
    __builtin_prefetch(second->entry);
    __builtin_prefetch(second->object);
    if (second->previous) {
        __builtin_prefetch(second->previous);
        __builtin_prefetch(&second->previous->name);
    }
    const struct change *third = TAILQ_NEXT(second, in_history);
    if (third) {
        __builtin_prefetch(third);
        __builtin_prefetch(&third->in_entry);
    }
}

static void forget_oldest(struct store *store)
{
    struct change *change = TAILQ_FIRST(&store->history);
    struct collection *collection = change->object->collection;
    struct entry *entry = change->entry->value;
    assert(change == TAILQ_FIRST(&collection->changes) && change == TAILQ_FIRST(&entry->changes));
    assert(change->object->revision > collection->compacted);
    TAILQ_REMOVE(&store->history, change, in_history);
    TAILQ_REMOVE(&collection->changes, change, in_collection);
    TAILQ_REMOVE(&entry->changes, change, in_entry);
    store->history_size--;
    collection->compacted = change->object->revision;
    if (!entry->object && TAILQ_EMPTY(&entry->changes))
        free(map_remove(&collection->entries, change->entry->key));
    object_release(change->object);
    object_release(change->previous);
    free(change);
    prefetch_oldest(store);
}

static void free_entry(void *value)
{
    object_release(((struct entry *)value)->object);
    free(value);
}

static void free_collection(void *value)
{
    struct collection *collection = value;
    assert(LIST_EMPTY(&collection->watches) && !collection->watch_index.count);
    map_clear(&collection->entries, free_entry);
    free(collection->name);
    free(collection);
}

void store_free(struct store *store)
{
    assert(LIST_EMPTY(&store->snapshots));
    while (store->history_size)
        forget_oldest(store);
    map_clear(&store->collections, free_collection);
}

struct collection *store_collection(struct store *store, const char *name)
{
    struct map_entry *slot = map_slot(&store->collections, text_of(name));
    if (!slot->value) {
        struct collection *collection = NEW(struct collection);
        slot->value = collection;
        collection->name = string_copy(name);
        TAILQ_INIT(&collection->changes);
    }
    return slot->value;
}

void store_forget_collection(struct store *store, struct collection *collection)
{
    assert(!collection->entries.count);
    free_collection(map_remove(&store->collections, text_of(collection->name)));
}

struct object *store_get(const struct collection *collection, const char *key)
{
    const struct entry *entry = map_get(&collection->entries, text_of(key));
    return entry ? entry->object : NULL;
}

struct object *store_find(struct store *store, const char *collection, const char *key)
{
    return store_get(store_collection(store, collection), key);
}

void store_prefetch(const struct collection *collection, const struct key_batch *batch)
{
    void *entries[KEY_BATCH];
    map_get_batch(&collection->entries, batch, entries);
    const struct object *objects[KEY_BATCH];
    size_t count = 0;
    for (size_t i = 0; i < batch->count; i++) {
        const struct entry *entry = entries[i];
        if (!entry || !entry->object)
            continue;
        objects[count++] = entry->object;
        for (size_t at = 0; at < sizeof *entry->object; at += CACHE_LINE)
            __builtin_prefetch((const char *)entry->object + at);
    }
    for (size_t i = 0; i < count; i++) {
        const struct text parts[] = {objects[i]->uid, objects[i]->node, objects[i]->owners};
        ARRAY_EACH (part, parts) {
            if (part->size) {
                __builtin_prefetch(part->data);
                __builtin_prefetch(part->data + part->size);
            }
        }
    }
}

static bool has_version(const struct object *object, struct text version)
{
    return object && text_equal(json_get(object->metadata, "resourceVersion"), version);
}

const struct change *store_last_change(const struct collection *collection, const char *key)
{
    const struct entry *entry = map_get(&collection->entries, text_of(key));
    return entry ? TAILQ_LAST(&entry->changes, changes) : NULL;
}

struct object *store_get_version(const struct collection *collection, const char *key,
                                 struct text version)
{
    const struct entry *entry = map_get(&collection->entries, text_of(key));
    if (!entry || has_version(entry->object, version))
        return entry ? entry->object : NULL;
    const struct change *change;
    TAILQ_FOREACH_REVERSE(change, &entry->changes, changes, in_entry)
    {
        /* A deletion that a list has revealed repeats the version before it. */
        if (has_version(change->previous, version))
            return change->previous;
        if (has_version(change->object, version))
            return change->object;
    }
    return NULL;
}

struct object *store_entry_object(const struct map_entry *entry)
{
    return ((const struct entry *)entry->value)->object;
}

struct object *store_entry_at(const struct map_entry *slot, int64_t revision)
{
    const struct entry *entry = slot->value;
    struct object *object = entry->object;
    for (const struct change *change = TAILQ_LAST(&entry->changes, changes);
         change && change->object->revision > revision;
         change = TAILQ_PREV(change, changes, in_entry))
        object = change->previous;
    return object;
}

int64_t store_revision(const struct store *store)
{
    return store->revision;
}

size_t store_history_limit(const struct store *store)
{
    return store->history_limit;
}

const char *collection_name(const struct collection *collection)
{
    return collection->name;
}

struct collection *store_next_collection(const struct store *store,
                                         const struct collection *previous)
{
    struct map_entry *slot =
        map_seek(&store->collections, previous ? text_of(previous->name) : NO_TEXT);
    if (previous)
        slot = map_next(slot);
    return slot ? slot->value : NULL;
}

static struct store_cursor cursor_at(struct map_entry *slot)
{
    if (!slot)
        return (struct store_cursor){0};
    const struct entry *entry = slot->value;
    return (struct store_cursor){.key = slot->key, .object = entry->object, .entry = slot};
}

struct store_cursor store_first(const struct collection *collection)
{
    return cursor_at(map_seek(&collection->entries, NO_TEXT));
}

struct store_cursor store_next(struct store_cursor cursor)
{
    return cursor_at(map_next(cursor.entry));
}

object_list store_list(const struct collection *collection)
{
    object_list objects = {0};
    STORE_EACH (each, collection)
        if (each.object)
            object_list_add(&objects, each.object);
    return objects;
}

object_list store_list_in(const struct collection *collection, const char *namespace)
{
    if (!*namespace)
        return store_list(collection);
    AUTO_FREE char *prefix = string_format("%s/", namespace);
    object_list objects = {0};
    MAP_EACH_UNDER (slot, &collection->entries, prefix) {
        struct object *object = cursor_at(slot).object;
        if (object)
            object_list_add(&objects, object);
    }
    return objects;
}

size_t collection_count(const struct collection *collection)
{
    return collection->count;
}

int64_t collection_revision(const struct collection *collection)
{
    const struct change *last = TAILQ_LAST(&collection->changes, changes);
    return last ? last->object->revision : collection->compacted;
}

static struct object *commit(struct store *store, struct object *taken, bool is_deletion,
                             enum author author)
{
    assert(!store->readers);
    assert(taken->revision == store->revision + 1);
    struct map_entry *slot = map_slot(&taken->collection->entries, text_of(taken->key));
    struct entry *entry = slot->value;
    if (!entry) {
        entry = NEW(struct entry);
        slot->value = entry;
        TAILQ_INIT(&entry->changes);
    }
    struct change *change = NEW(struct change);
    *change = (struct change){
        .type = is_deletion     ? CHANGE_DELETED
                : entry->object ? CHANGE_MODIFIED
                                : CHANGE_ADDED,
        .object = taken,
        .previous = entry->object,
        .author = author,
        .time = store->clock->now,
        .bytes_before = store->outdated_bytes,
        .entry = slot,
    };
    store->outdated_bytes +=
        (entry->object ? entry->object->json.size : 0) + (is_deletion ? taken->json.size : 0);
    struct snapshot *snapshot;
    LIST_FOREACH (snapshot, &store->snapshots, link)
        if (entry->object && entry->object->revision <= snapshot->revision)
            pack_add(&snapshot->outdated, entry->object);
    taken->collection->count += !is_deletion - (entry->object != NULL);
    entry->object = is_deletion ? NULL : object_retain(taken);
    store->revision = taken->revision;
    TAILQ_INSERT_TAIL(&store->history, change, in_history);
    TAILQ_INSERT_TAIL(&taken->collection->changes, change, in_collection);
    TAILQ_INSERT_TAIL(&entry->changes, change, in_entry);
    store->history_size++;
    store->readers++;
    if (store->on_change)
        store->on_change(store->context, change);
    store->readers--;
    while (is_overfull(store)) {
        struct collection *losing = TAILQ_FIRST(&store->history)->object->collection;
        forget_oldest(store);
        if (store->on_loss)
            store->on_loss(losing);
    }
    return taken;
}

static struct object *next_object(const struct store *store, struct collection *collection,
                                  struct text json, bool is_verbatim, bool is_deletion)
{
    if (!store->stamp)
        return object_new(collection, json, store->revision + 1, is_verbatim);
    AUTO_FREE char *version = store->stamp(store->stamp_context, collection, json, is_deletion);
    return object_new_as(collection, json, store->revision + 1,
                         *version ? text_of(version) : NO_TEXT, is_verbatim);
}

struct object *store_put(struct store *store, struct collection *collection, struct text json,
                         bool is_verbatim, enum author author)
{
    struct object *object = next_object(store, collection, json, is_verbatim, false);
    return commit(store, object, false, author);
}

struct object *store_remove(struct store *store, struct object *current, struct text last_json,
                            enum author author)
{
    assert(store_get(current->collection, current->key) == current);
    struct object *last =
        next_object(store, current->collection, last_json.size ? last_json : current->json,
                    current->is_verbatim, true);
    return commit(store, last, true, author);
}

struct change *store_change_after(const struct collection *collection, int64_t revision)
{
    struct change *first = NULL;
    for (struct change *change = TAILQ_LAST(&collection->changes, changes);
         change && change->object->revision > revision;
         change = TAILQ_PREV(change, changes, in_collection))
        first = change;
    return first;
}

int64_t store_revision_at(const struct store *store, const struct collection *collection,
                          nanoseconds time)
{
    int64_t revision = store->revision;
    for (const struct change *change = TAILQ_LAST(&collection->changes, changes);
         change && change->time > time; change = TAILQ_PREV(change, changes, in_collection))
        revision = change->object->revision - 1;
    return revision;
}
