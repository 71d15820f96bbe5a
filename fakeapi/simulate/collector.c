/* The garbage collector. It sees the truth, so it has none of the real one's races. */
#include "fakeapi/owner.h"
#include "fakeapi/simulate/simulators.h"
#include "fakeapi/store/object_index.h"

#define FOREGROUND "foregroundDeletion"

/* The classes of kube-controller-manager's classifyReferences. */
enum reference_class {
    REFERENCE_SOLID,    /* the owner is there, or nobody can tell */
    REFERENCE_DANGLING, /* it is gone */
    REFERENCE_WAITING,  /* it waits for its dependents to go */
};

static enum reference_class classify(struct simulation *self, const struct object *dependent,
                                     struct text reference)
{
    struct owner owner = owner_resolve(self->api, dependent->namespace, reference);
    if (owner.state == OWNER_GONE)
        return REFERENCE_DANGLING;
    if (owner.object && object_is_terminating(owner.object) &&
        object_has_finalizer(owner.object, FOREGROUND))
        return REFERENCE_WAITING;
    return REFERENCE_SOLID;
}

static void note(struct simulation *self, struct object *before, struct object *after)
{
    JSON_ELEMENTS (reference, owner_references(before)) {
        struct object *owner = owner_resolve(self->api, before->namespace, reference.value).object;
        index_remove(&self->dependents, json_get_word(reference.value, "uid"), before);
        if (owner && object_is_terminating(owner))
            simulation_visit(self, owner);
    }
    JSON_ELEMENTS (reference, owner_references(after))
        index_put(&self->dependents, json_get_word(reference.value, "uid"), after);
    if (after && !object_is_terminating(after))
        return;
    SCOPED(object_list_free)
    object_list dependents = index_list(&self->dependents, (after ? after : before)->uid);
    VECTOR_EACH (dependent, &dependents)
        simulation_visit(self, *dependent);
}

static void disown(tree *dependent, struct text uid)
{
    AUTO_FREE char *word = text_copy(uid);
    tree_discard(dependent, "metadata.ownerReferences", "uid", word);
}

static void orphan(struct simulation *self, const struct object *owner)
{
    SCOPED(object_list_free) object_list dependents = index_list(&self->dependents, owner->uid);
    VECTOR_EACH (dependent, &dependents) {
        AUTO_TREE *changed = tree_parse((*dependent)->json);
        disown(changed, owner->uid);
        simulation_put(self, *dependent, NULL, changed);
    }
    simulation_drop_finalizer(self, owner, "orphan");
}

static bool blocks(const struct object *dependent, const struct object *owner)
{
    AUTO_FREE char *uid = text_copy(owner->uid);
    return json_get_bool(json_find(owner_references(dependent), "uid", uid), "blockOwnerDeletion");
}

/* Whether `owner` waits for `origin` to go. A ring of such waits would never end. */
static bool waits_on(struct simulation *self, const struct object *owner,
                     const struct object *origin, struct map *seen)
{
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): an index holds no null */
    if (!object_has_finalizer(owner, FOREGROUND) || map_put(seen, owner->uid, seen))
        return false;
    SCOPED(object_list_free) object_list dependents = index_list(&self->dependents, owner->uid);
    VECTOR_EACH (dependent, &dependents)
        if (blocks(*dependent, owner) &&
            (*dependent == origin || waits_on(self, *dependent, origin, seen)))
            return true;
    return false;
}

static void release_if_unblocked(struct simulation *self, const struct object *owner)
{
    AUTO_FREE char *prefix = index_prefix(owner->uid);
    MAP_EACH_UNDER (entry, &self->dependents, prefix) {
        const struct object *dependent = entry->value;
        struct map seen = {0};
        bool is_waited_for = blocks(dependent, owner) && !waits_on(self, dependent, owner, &seen);
        bool is_blocked = is_waited_for || !object_is_terminating(dependent);
        map_clear(&seen, NULL);
        if (is_blocked)
            return;
    }
    simulation_drop_finalizer(self, owner, FOREGROUND);
}

static void judge_dependent(struct simulation *self, const struct object *object)
{
    size_t counts[REFERENCE_WAITING + 1] = {0};
    JSON_ELEMENTS (reference, owner_references(object))
        counts[classify(self, object, reference.value)]++;
    if (!counts[REFERENCE_DANGLING] && !counts[REFERENCE_WAITING])
        return;
    if (counts[REFERENCE_SOLID]) {
        AUTO_TREE *changed = tree_parse(object->json);
        JSON_ELEMENTS (reference, owner_references(object))
            if (classify(self, object, reference.value) != REFERENCE_SOLID)
                disown(changed, json_get_word(reference.value, "uid"));
        simulation_put(self, object, NULL, changed);
        return;
    }
    SCOPED(object_list_free) object_list own = index_list(&self->dependents, object->uid);
    bool is_foreground =
        (counts[REFERENCE_WAITING] && own.count) || object_has_finalizer(object, FOREGROUND);
    simulation_delete(self, object,
                      is_foreground ? "{\"propagationPolicy\":\"Foreground\"}"
                      : object_has_finalizer(object, "orphan")
                          ? "{\"propagationPolicy\":\"Orphan\"}"
                          : "{\"propagationPolicy\":\"Background\"}");
}

static void visit(struct simulation *self, struct object *object)
{
    if (self->only_tidies && !map_get(&self->of_clients, object->uid))
        return;
    if (!object_is_terminating(object))
        judge_dependent(self, object);
    else if (object_has_finalizer(object, "orphan"))
        orphan(self, object);
    else if (object_has_finalizer(object, FOREGROUND))
        release_if_unblocked(self, object);
}

const struct simulator collector_simulator = {note, visit, NULL};
