#include "fakeapi/store/snapshot.h"

#include "common/json/scan.h"
#include "fakeapi/store/state.h"

static char *name_of(const struct object *object)
{
    return string_format("%s %s", object->collection->name, object->key);
}

struct snapshot *snapshot_take(const struct store *store)
{
    struct snapshot *snapshot = NEW(struct snapshot);
    snapshot->revision = store->revision;
    MAP_EACH (collection, &store->collections) {
        SCOPED(object_list_free) object_list objects = store_list(collection->value);
        VECTOR_EACH (object, &objects) {
            AUTO_FREE char *name = name_of(*object);
            map_put(&snapshot->objects, text_of(name), object_retain(*object));
        }
    }
    return snapshot;
}

void snapshot_free(void *snapshot)
{
    if (snapshot)
        map_clear(&((struct snapshot *)snapshot)->objects, object_release_value);
    free(snapshot);
}

/* No update changes a UID, takes back a deletion, or moves a pod, and caches rely on that. */
static bool can_become(const struct object *current, const struct object *saved)
{
    return text_equal(current->uid, saved->uid) &&
           (!object_is_terminating(current) || object_is_terminating(saved)) &&
           (!string_equal(current->collection->name, "pods") ||
            text_equal(json_get(current->json, "spec.nodeName"),
                       json_get(saved->json, "spec.nodeName")));
}

static bool is_same(const struct object *current, const struct object *saved)
{
    AUTO_OBJECT *restamped = current == saved ? NULL : object_restamp(saved, current);
    return !restamped || text_equal(restamped->json, current->json);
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

static object_list in_order(const struct snapshot *snapshot)
{
    object_list objects = {0};
    MAP_EACH (entry, &snapshot->objects)
        object_list_add(&objects, entry->value);
    VECTOR_SORT(&objects, compare_needs);
    return objects;
}

int64_t snapshot_restore(const struct snapshot *snapshot, struct store *store)
{
    int64_t before = store->revision;
    struct snapshot *present = snapshot_take(store);
    SCOPED(object_list_free) object_list existing = in_order(present), wanted = in_order(snapshot);
    snapshot_free(present);
    for (size_t i = existing.count; i--;) {
        AUTO_FREE char *name = name_of(existing.items[i]);
        const struct object *saved = map_get(&snapshot->objects, text_of(name));
        if (!saved || !can_become(existing.items[i], saved))
            store_remove(store, existing.items[i], NO_TEXT, AUTHOR_SERVER);
    }
    VECTOR_EACH (each, &wanted) {
        const struct object *saved = *each, *current = store_get(saved->collection, saved->key);
        if (!current || !is_same(current, saved))
            store_put(store, saved->collection, saved->json, saved->is_verbatim, AUTHOR_SERVER);
    }
    return store->revision - before;
}
