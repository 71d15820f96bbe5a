#include "fakeapi/watch/index.h"

#include "fakeapi/store/state.h"
#include <assert.h>

/* A bucket's key is one of these, then the name that its watches are confined to. */
enum index_key { BY_NOTHING = '*', BY_NODE = 'o', BY_NAME = 'a', BY_NAMESPACE = 's' };

struct watch_bucket {
    struct map *index;
    struct text key; /* the map's */
    LIST_HEAD(, watch_index_entry) entries;
};

static char *key_for(const struct request *request)
{
    const struct {
        enum index_key by;
        const char *name;
    } keys[] = {{BY_NAME, request->name},
                {BY_NAME, request_selected_value(request, "metadata.name")},
                {BY_NODE, request_selected_value(request, "spec.nodeName")},
                {BY_NAMESPACE, request->namespace}};
    ARRAY_EACH (each, keys)
        if (*each->name)
            return string_format("%c%s", each->by, each->name);
    return string_format("%c", BY_NOTHING);
}

void watch_index_add(struct watch_index_entry *entry, struct watch *watch,
                     const struct request *request)
{
    assert(!entry->bucket);
    struct map *index = &request->collection->watch_index;
    AUTO_FREE char *key = key_for(request);
    struct map_entry *slot = map_slot(index, text_of(key));
    if (!slot->value) {
        struct watch_bucket *bucket = NEW(struct watch_bucket);
        *bucket = (struct watch_bucket){.index = index, .key = slot->key};
        slot->value = bucket;
    }
    entry->watch = watch;
    entry->bucket = slot->value;
    LIST_INSERT_HEAD(&entry->bucket->entries, entry, link);
}

void watch_index_remove(struct watch_index_entry *entry)
{
    struct watch_bucket *bucket = entry->bucket;
    if (!bucket)
        return;
    entry->bucket = NULL;
    LIST_REMOVE(entry, link);
    if (LIST_EMPTY(&bucket->entries))
        free(map_remove(bucket->index, bucket->key));
}

struct round {
    const struct change *change;
    void (*visit)(struct watch *watch, const struct change *change);
    struct buffer key;
};

static void visit_bucket(struct round *round, enum index_key by, struct text name)
{
    buffer_truncate(&round->key, 0);
    buffer_put(&round->key, (char)by);
    buffer_append(&round->key, name);
    const struct watch_bucket *bucket =
        map_get(&round->change->object->collection->watch_index, buffer_text(&round->key));
    struct watch_index_entry *entry, *following;
    if (bucket)
        LIST_FOREACH_SAFE (entry, &bucket->entries, link, following)
            round->visit(entry->watch, round->change);
}

void watch_index_visit(const struct change *change,
                       void (*visit)(struct watch *watch, const struct change *change))
{
    const struct object *object = change->object;
    if (!object->collection->watch_index.count)
        return;
    struct round round = {change, visit, {0}};
    AUTO_BUFFER room = {0}, earlier_room = {0};
    struct text node = selected_node_of(object, &room);
    struct text earlier_node =
        change->previous ? selected_node_of(change->previous, &earlier_room) : node;
    visit_bucket(&round, BY_NOTHING, NO_TEXT);
    visit_bucket(&round, BY_NAMESPACE, text_of(object->namespace));
    visit_bucket(&round, BY_NAME, text_of(object->name));
    visit_bucket(&round, BY_NODE, node);
    if (!text_equal(node, earlier_node))
        visit_bucket(&round, BY_NODE, earlier_node);
    buffer_free(&round.key);
}
