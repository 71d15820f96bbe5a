/* The garbage collector. It sees the truth, so it has none of the real one's races. */
#include "common/kube/names.h"
#include "fakeapi/simulate/simulator.h"

#define FOREGROUND "foregroundDeletion"

enum standing { OWNER_LIVES, OWNER_GONE, OWNER_WAITS /* for its dependents to go */ };

static struct text owners_of(const struct object *object)
{
    return object ? json_get(object->metadata, "ownerReferences") : NO_TEXT;
}

/* `*can_tell` is false for a kind that is not served, or that cannot own this dependent. */
static struct object *find_owner(struct simulation *self, const struct object *dependent,
                                 struct text reference, bool *can_tell)
{
    const struct resource *resource =
        catalog_find_kind(&self->api->catalog, json_get_word(reference, "apiVersion"),
                          json_get_word(reference, "kind"));
    *can_tell = resource && (*dependent->namespace || !resource->is_namespaced);
    if (!*can_tell)
        return NULL;
    AUTO_FREE char *name = json_get_string(reference, "name");
    AUTO_FREE char *key = name_key(resource->is_namespaced ? dependent->namespace : "", name);
    struct object *owner = store_find(&self->api->store, resource->storage, key);
    return owner && text_equal(owner->uid, json_get_word(reference, "uid")) ? owner : NULL;
}

static enum standing standing_of(struct simulation *self, const struct object *dependent,
                                 struct text reference)
{
    bool can_tell;
    const struct object *owner = find_owner(self, dependent, reference, &can_tell);
    if (!owner)
        return can_tell ? OWNER_GONE : OWNER_LIVES;
    return object_is_terminating(owner) && object_has_finalizer(owner, FOREGROUND) ? OWNER_WAITS
                                                                                   : OWNER_LIVES;
}

static void note(struct simulation *self, struct object *before, struct object *after)
{
    JSON_ELEMENTS (reference, owners_of(before)) {
        bool can_tell;
        struct object *owner = find_owner(self, before, reference.value, &can_tell);
        index_remove(&self->dependents, json_get_word(reference.value, "uid"), before);
        if (owner && object_is_terminating(owner))
            simulation_visit(self, owner);
    }
    JSON_ELEMENTS (reference, owners_of(after))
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
    return json_get_bool(json_find(owners_of(dependent), "uid", uid), "blockOwnerDeletion");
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
    SCOPED(object_list_free) object_list dependents = index_list(&self->dependents, owner->uid);
    VECTOR_EACH (dependent, &dependents) {
        struct map seen = {0};
        bool is_waited_for = blocks(*dependent, owner) && !waits_on(self, *dependent, owner, &seen);
        bool is_blocked = is_waited_for || !object_is_terminating(*dependent);
        map_clear(&seen, NULL);
        if (is_blocked)
            return;
    }
    simulation_drop_finalizer(self, owner, FOREGROUND);
}

static void judge_dependent(struct simulation *self, const struct object *object)
{
    size_t counts[OWNER_WAITS + 1] = {0};
    JSON_ELEMENTS (reference, owners_of(object))
        counts[standing_of(self, object, reference.value)]++;
    if (!counts[OWNER_GONE] && !counts[OWNER_WAITS])
        return;
    if (counts[OWNER_LIVES]) {
        AUTO_TREE *changed = tree_parse(object->json);
        JSON_ELEMENTS (reference, owners_of(object))
            if (standing_of(self, object, reference.value) != OWNER_LIVES)
                disown(changed, json_get_word(reference.value, "uid"));
        simulation_put(self, object, NULL, changed);
        return;
    }
    SCOPED(object_list_free) object_list own = index_list(&self->dependents, object->uid);
    bool is_foreground =
        (counts[OWNER_WAITS] && own.count) || object_has_finalizer(object, FOREGROUND);
    simulation_delete(self, object,
                      is_foreground ? "{\"propagationPolicy\":\"Foreground\"}"
                      : object_has_finalizer(object, "orphan")
                          ? "{\"propagationPolicy\":\"Orphan\"}"
                          : "{\"propagationPolicy\":\"Background\"}");
}

static void visit(struct simulation *self, struct object *object)
{
    if (!object_is_terminating(object))
        judge_dependent(self, object);
    else if (object_has_finalizer(object, "orphan"))
        orphan(self, object);
    else if (object_has_finalizer(object, FOREGROUND))
        release_if_unblocked(self, object);
}

const struct simulator collector_simulator = {note, visit, NULL};
