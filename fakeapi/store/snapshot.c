#include "fakeapi/store/snapshot.h"

#include "fakeapi/store/state.h"

static char *name_of(const struct object *object)
{
    return string_format("%s %s", object->collection->name, object->key);
}

struct snapshot *snapshot_take(struct store *store)
{
    struct snapshot *snapshot = NEW(struct snapshot);
    snapshot->revision = store->revision;
    STORE_EACH_COLLECTION (collection, store)
        snapshot->count += collection_count(collection);
    LIST_INSERT_HEAD(&store->snapshots, snapshot, link);
    return snapshot;
}

void snapshot_free(void *snapshot)
{
    struct snapshot *self = snapshot;
    if (!self)
        return;
    LIST_REMOVE(self, link);
    pack_free(&self->outdated);
    free(self);
}

int64_t snapshot_revision(const struct snapshot *snapshot)
{
    return snapshot->revision;
}

size_t snapshot_count(const struct snapshot *snapshot)
{
    return snapshot->count;
}

/* No update changes a UID, takes back a deletion, or moves a pod, and caches rely on that. */
static bool can_become(const struct object *current, const struct object *saved)
{
    return text_equal(current->uid, saved->uid) &&
           (!object_is_terminating(current) || object_is_terminating(saved)) &&
           (!string_equal(current->collection->name, "pods") ||
            text_equal(current->node, saved->node));
}

static bool is_same(const struct object *current, const struct object *saved)
{
    AUTO_OBJECT *restamped = object_restamp(saved, current);
    return text_equal(restamped->json, current->json);
}

static int compare_revisions(const void *left, const void *right)
{
    const struct object *a = *(struct object *const *)left, *b = *(struct object *const *)right;
    return (a->revision > b->revision) - (a->revision < b->revision);
}

static bool is_foundation(const struct object *object)
{
    return text_in_list(text_of(object->collection->name),
                        "namespaces,customresourcedefinitions.apiextensions.k8s.io");
}

/* Oldest first, with what others need in order to exist before all the rest. */
static int compare_needs(const void *left, const void *right)
{
    int order = is_foundation(*(struct object *const *)right) -
                is_foundation(*(struct object *const *)left);
    return order ? order : compare_revisions(left, right);
}

/* Removes what has come since, unless it can become one of the `wanted`. */
static void remove_newer(struct store *store, int64_t revision, const object_list *wanted)
{
    struct map by_name = {0};
    VECTOR_EACH (saved, wanted) {
        AUTO_FREE char *name = name_of(*saved);
        map_put(&by_name, text_of(name), *saved);
    }
    SCOPED(object_list_free) object_list newer = {0};
    STORE_EACH_COLLECTION (collection, store)
        STORE_EACH (each, collection)
            if (each.object && each.object->revision > revision)
                object_list_add(&newer, each.object);
    VECTOR_SORT(&newer, compare_needs);
    for (size_t i = newer.count; i--;) {
        AUTO_FREE char *name = name_of(newer.items[i]);
        const struct object *saved = map_get(&by_name, text_of(name));
        if (!saved || !can_become(newer.items[i], saved))
            store_remove(store, newer.items[i], NO_TEXT, AUTHOR_SERVER);
    }
    map_clear(&by_name, NULL);
}

int64_t snapshot_restore(const struct snapshot *snapshot, struct store *store)
{
    int64_t before = store->revision;
    SCOPED(object_list_free) object_list wanted = {0};
    pack_list(&snapshot->outdated, &wanted);
    VECTOR_SORT(&wanted, compare_needs);
    remove_newer(store, snapshot->revision, &wanted);
    VECTOR_EACH (each, &wanted) {
        const struct object *saved = *each, *current = store_get(saved->collection, saved->key);
        if (!current || !is_same(current, saved))
            store_put(store, saved->collection, saved->json, saved->is_verbatim, AUTHOR_SERVER);
    }
    return store->revision - before;
}
