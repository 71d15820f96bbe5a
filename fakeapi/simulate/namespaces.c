/* The namespace controller: it empties a namespace that is being deleted, and then lets it go. */
#include "fakeapi/simulate/simulators.h"

static bool is_going(const struct object *namespace)
{
    return object_is(namespace, "namespaces") && object_is_terminating(namespace);
}

/* Its namespace, if that is being deleted; or NULL. */
static struct object *doomed_home(struct simulation *self, const struct object *object)
{
    struct object *home =
        *object->namespace ? store_find(&self->api->store, "namespaces", object->namespace) : NULL;
    return is_going(home) ? home : NULL;
}

static void visit_contents(struct simulation *self, const char *namespace)
{
    STORE_EACH_COLLECTION (collection, &self->api->store) {
        SCOPED(object_list_free) object_list contents = store_list_in(collection, namespace);
        VECTOR_EACH (object, &contents)
            simulation_visit(self, *object);
    }
}

static void note(struct simulation *self, struct object *before, struct object *after)
{
    if (is_going(after) && !is_going(before))
        visit_contents(self, after->name);
    const struct object *object = after ? after : before;
    if (!*object->namespace || (before && after))
        return;
    int64_t *residents = map_counter(&self->residents, text_of(object->namespace));
    *residents += after ? 1 : -1;
    if (*residents)
        return;
    free(map_remove(&self->residents, text_of(object->namespace)));
    simulation_visit(self, doomed_home(self, object));
}

static void visit(struct simulation *self, struct object *object)
{
    if (doomed_home(self, object) && !object_is_terminating(object))
        simulation_delete(self, object, "{\"propagationPolicy\":\"Background\"}");
    if (!is_going(object) || map_get(&self->residents, text_of(object->name)))
        return;
    AUTO_TREE *changed = tree_parse(object->json);
    tree_discard(changed, "spec.finalizers", "", "kubernetes");
    simulation_put(self, object, "finalize", changed);
}

const struct simulator namespace_simulator = {note, visit, NULL};
