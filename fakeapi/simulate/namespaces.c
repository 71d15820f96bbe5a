/* The namespace controller: it empties a namespace that is being deleted, and then lets it go. */
#include "fakeapi/simulate/simulators.h"

static void note(struct simulation *self, struct object *before, struct object *after)
{
    const char *name = (after ? after : before)->namespace;
    struct object *namespace = *name ? store_find(&self->api->store, "namespaces", name) : NULL;
    if (namespace && object_is_terminating(namespace) && (!before || !after))
        simulation_visit(self, namespace);
}

static object_list contents_of(const struct store *store, const char *namespace)
{
    AUTO_FREE char *prefix = string_format("%s/", namespace);
    object_list contents = {0};
    MAP_EACH (each, &store->collections) {
        const struct collection *collection = each->value;
        MAP_EACH_UNDER (entry, &collection->entries, prefix) {
            struct object *object = store_entry_at(entry, store->revision);
            if (object)
                object_list_add(&contents, object);
        }
    }
    return contents;
}

static void visit(struct simulation *self, struct object *namespace)
{
    if (!object_is(namespace, "namespaces") || !object_is_terminating(namespace))
        return;
    SCOPED(object_list_free) object_list contents = contents_of(&self->api->store, namespace->name);
    VECTOR_EACH (object, &contents)
        if (!object_is_terminating(*object))
            simulation_delete(self, *object, "{\"propagationPolicy\":\"Background\"}");
    if (contents.count)
        return;
    AUTO_TREE *changed = tree_parse(namespace->json);
    tree_discard(changed, "spec.finalizers", "", "kubernetes");
    simulation_put(self, namespace, "finalize", changed);
}

const struct simulator namespace_simulator = {note, visit, NULL};
