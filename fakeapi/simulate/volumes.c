/* The volume controller, and a provisioner for every storage class. */
#include "common/kube/names.h"
#include "common/kube/pod.h"
#include "fakeapi/resources/admission.h"
#include "fakeapi/simulate/simulators.h"
#include "fakeapi/store/object_index.h"

#include <inttypes.h>

#define CLAIMS "persistentvolumeclaims"
#define VOLUMES "persistentvolumes"
#define PROVISIONED "pv.kubernetes.io/provisioned-by"

static struct object *named(struct simulation *self, const char *collection, const char *namespace,
                            struct text name)
{
    AUTO_FREE char *word = text_copy(name);
    AUTO_FREE char *key = name_key(namespace, word);
    return store_find(&self->api->store, collection, key);
}

static quantity size_of(const struct object *volume)
{
    return quantity_from_json(json_get(volume->json, "spec.capacity.storage"));
}

static quantity request_of(const struct object *claim)
{
    return quantity_from_json(json_get(claim->json, "spec.resources.requests.storage"));
}

/* The index has these groups:
 *
 *   user NAMESPACE CLAIM        the pods that mount the claim, have a node, and have not finished
 *   reserved NAMESPACE CLAIM    the volumes that name it
 *   free CLASS SIZE             the other volumes, so the smallest come first
 *   waiting CLASS SIZE          the claims that are not bound
 *
 * The caller frees each name of a group. */

static char *group_of_claim(const char *word, struct text namespace, struct text name)
{
    return string_format("%s %.*s %.*s", word, TEXT_ARG(namespace), TEXT_ARG(name));
}

static char *group_of_class(const char *word, const struct object *object)
{
    return string_format("%s %.*s ", word,
                         TEXT_ARG(json_get_word(object->json, "spec.storageClassName")));
}

static char *group_of_size(const char *word, const struct object *object, quantity size)
{
    AUTO_FREE char *class = group_of_class(word, object);
    size = MAX(size, 0);
    return string_format("%s%016" PRIx64 "%016" PRIx64, class, (uint64_t)(size >> 64),
                         (uint64_t)size);
}

/* Takes `group`. */
static void file_under(struct simulation *self, char *group, struct object *object, bool is_in)
{
    if (is_in)
        index_put(&self->volumes, text_of(group), object);
    else
        index_remove(&self->volumes, text_of(group), object);
    free(group);
}

static void file(struct simulation *self, struct object *object, bool is_in)
{
    if (object_is(object, "pods") && object->node.size && !pod_is_finished(object->json)) {
        JSON_ELEMENTS (volume, json_get(object->json, "spec.volumes")) {
            struct text name = json_get_word(volume.value, "persistentVolumeClaim.claimName");
            if (name.size)
                file_under(self, group_of_claim("user", text_of(object->namespace), name), object,
                           is_in);
        }
    } else if (object_is(object, VOLUMES)) {
        struct text claim = json_get(object->json, "spec.claimRef");
        file_under(self,
                   claim.size ? group_of_claim("reserved", json_get_word(claim, "namespace"),
                                               json_get_word(claim, "name"))
                              : group_of_size("free", object, size_of(object)),
                   object, is_in);
    } else if (object_is(object, CLAIMS) &&
               !text_is(json_get_word(object->json, "status.phase"), "Bound")) {
        file_under(self, group_of_size("waiting", object, request_of(object)), object, is_in);
    }
}

static void note(struct simulation *self, struct object *before, struct object *after)
{
    const struct object *either = after ? after : before;
    file(self, before, false);
    file(self, after, true);
    if (object_is(either, CLAIMS) && !after)
        simulation_visit(self,
                         named(self, VOLUMES, "", json_get_word(before->json, "spec.volumeName")));
    if (object_is(either, "pods"))
        JSON_ELEMENTS (volume, json_get(either->json, "spec.volumes"))
            simulation_visit(self,
                             named(self, CLAIMS, either->namespace,
                                   json_get_word(volume.value, "persistentVolumeClaim.claimName")));
    if (!before && object_is(after, "storageclasses.storage.k8s.io")) {
        AUTO_FREE char *waiting = string_format("waiting %s ", after->name);
        MAP_EACH_UNDER (entry, &self->volumes, waiting)
            simulation_visit(self, entry->value);
    }
}

/* The caller frees the list. */
static object_list filed_for(const struct simulation *self, const char *word,
                             const struct object *claim)
{
    AUTO_FREE char *group = group_of_claim(word, text_of(claim->namespace), text_of(claim->name));
    return index_list(&self->volumes, text_of(group));
}

static bool is_in_use(const struct simulation *self, const struct object *claim)
{
    SCOPED(object_list_free) object_list users = filed_for(self, "user", claim);
    return users.count;
}

static bool is_reserved_for(const struct object *volume, const struct object *claim)
{
    struct text reference = json_get(volume->json, "spec.claimRef"),
                uid = json_get_word(reference, "uid");
    return text_is(json_get_word(reference, "name"), claim->name) &&
           text_is(json_get_word(reference, "namespace"), claim->namespace) &&
           (!uid.size || text_equal(uid, claim->uid));
}

static bool suits(const struct object *volume, const struct object *claim)
{
    struct text has = volume->spec, wants = claim->spec;
    struct text name = json_get_word(wants, "volumeName"), choice = json_get(wants, "selector");
    JSON_ELEMENTS (mode, json_get(wants, "accessModes")) {
        AUTO_FREE char *word = text_copy(json_word(mode.value));
        if (!json_find(json_get(has, "accessModes"), "", word).size)
            return false;
    }
    return !json_get(has, "claimRef").size && !object_is_terminating(volume) &&
           (!name.size || text_is(name, volume->name)) &&
           (!choice.size || selector_object_holds(choice, volume->labels)) &&
           text_equal(json_get_word(has, "storageClassName"),
                      json_get_word(wants, "storageClassName")) &&
           text_equal(json_get_word(has, "volumeMode"), json_get_word(wants, "volumeMode")) &&
           size_of(volume) >= request_of(claim);
}

/* The one that is reserved for the claim, or else the smallest that suits it. A new reference. */
static struct object *choose_volume(struct simulation *self, const struct object *claim,
                                    bool takes_any)
{
    SCOPED(object_list_free) object_list reserved = filed_for(self, "reserved", claim);
    VECTOR_EACH (volume, &reserved)
        if (is_reserved_for(*volume, claim))
            return object_retain(*volume);
    struct text name = json_get_word(claim->json, "spec.volumeName");
    struct object *wanted = name.size ? named(self, VOLUMES, "", name) : NULL;
    if (!takes_any || name.size)
        return takes_any && wanted && suits(wanted, claim) ? object_retain(wanted) : NULL;
    AUTO_FREE char *class = group_of_class("free", claim);
    AUTO_FREE char *smallest = group_of_size("free", claim, request_of(claim));
    for (struct map_entry *entry = map_seek(&self->volumes, text_of(smallest));
         entry && text_starts(entry->key, class); entry = map_next(entry))
        if (suits(entry->value, claim))
            return object_retain(entry->value);
    return NULL;
}

static tree *reference_to(const struct object *claim)
{
    return tree_format(
        "{'kind':'PersistentVolumeClaim','apiVersion':'v1','namespace':%s,'name':%s,'uid':'%.*s'}",
        claim->namespace, claim->name, TEXT_ARG(claim->uid));
}

static void provision(struct simulation *self, const struct object *claim,
                      const struct object *class)
{
    AUTO_FREE char *name = string_format("pvc-%.*s", TEXT_ARG(claim->uid));
    AUTO_TREE *wants = tree_parse(claim->spec);
    AUTO_TREE *spec = tree_format(
        "{'csi':{'driver':'kubetape','volumeHandle':%s},'persistentVolumeReclaimPolicy':'Delete'}",
        name);
    static const char *const shared[] = {"accessModes", "storageClassName", "volumeMode"};
    ARRAY_EACH (key, shared)
        tree_adopt(spec, *key, wants);
    tree_set(spec, "capacity.storage", tree_copy(tree_get(wants, "resources.requests.storage")));
    tree_set(spec, "claimRef", reference_to(claim));
    if (class)
        tree_set(spec, "persistentVolumeReclaimPolicy",
                 tree_parse(json_get(class->json, "reclaimPolicy")));
    AUTO_BUFFER json = {0};
    tree_print(&json, spec);
    simulation_create(self,
                      "{'apiVersion':'v1','kind':'PersistentVolume','metadata':{'name':%s,'"
                      "annotations':{%s:'kubetape'},"
                      "'finalizers':[%s]},'spec':%.*s}",
                      name, PROVISIONED, VOLUME_PROTECTION, TEXT_ARG(buffer_text(&json)));
}

/* kubetape's own writes may change the spec and the status at once. */
static void bind_pair(struct simulation *self, const struct object *claim,
                      const struct object *volume)
{
    AUTO_TREE *taken = tree_parse(volume->json);
    tree_set(taken, "spec.claimRef", reference_to(claim));
    tree_set_string(taken, "status.phase", "Bound");
    simulation_put(self, volume, NULL, taken);
    AUTO_TREE *bound = tree_parse(claim->json);
    rules_set_entry(bound, "metadata.annotations", "pv.kubernetes.io/bind-completed", "yes");
    tree_set_string(bound, "spec.volumeName", volume->name);
    tree_set_string(bound, "status.phase", "Bound");
    tree_set(bound, "status.accessModes", tree_copy(tree_get(taken, "spec.accessModes")));
    tree_set(bound, "status.capacity", tree_copy(tree_get(taken, "spec.capacity")));
    simulation_put(self, claim, NULL, bound);
}

static void visit_claim(struct simulation *self, const struct object *claim)
{
    if (object_is_terminating(claim) && !is_in_use(self, claim))
        simulation_drop_finalizer(self, claim, CLAIM_PROTECTION);
    if (object_is_terminating(claim) ||
        text_is(json_get_word(claim->json, "status.phase"), "Bound"))
        return;
    struct text class_name = json_get_word(claim->json, "spec.storageClassName");
    const struct object *class = named(self, "storageclasses.storage.k8s.io", "", class_name);
    struct text settings = class ? class->json : NO_TEXT;
    bool names_volume = json_get_word(claim->json, "spec.volumeName").size;
    bool waits = text_is(json_get_word(settings, "volumeBindingMode"), "WaitForFirstConsumer") &&
                 !names_volume;
    AUTO_OBJECT *volume = choose_volume(self, claim, !waits);
    if (volume) {
        bind_pair(self, claim, volume);
        return;
    }
    bool has_node = json_member(json_get(claim->metadata, "annotations"),
                                TEXT("volume.kubernetes.io/selected-node"))
                        .size;
    /* A claim that names no class gets a volume too; one that names the class "" does not. */
    if (!names_volume && (!waits || has_node) && (class || !class_name.data) &&
        !text_is(json_get_word(settings, "provisioner"), "kubernetes.io/no-provisioner"))
        provision(self, claim, class);
}

/* Until one has taken it. Each visit may change the index, so the place in it is found anew. */
static void offer_to_claims(struct simulation *self, const struct object *volume)
{
    AUTO_FREE char *class = group_of_class("waiting", volume);
    AUTO_FREE char *from = string_copy(class);
    while (store_get(volume->collection, volume->key) == volume) {
        const struct map_entry *entry = map_seek(&self->volumes, text_of(from));
        if (!entry || !text_starts(entry->key, class) || request_of(entry->value) > size_of(volume))
            return;
        AUTO_OBJECT *claim = object_retain(entry->value);
        string_replace(&from, string_format("%s ", entry->key.data));
        if (suits(volume, claim))
            visit_claim(self, claim);
    }
}

static void visit_volume(struct simulation *self, const struct object *volume)
{
    struct text reference = json_get(volume->json, "spec.claimRef");
    AUTO_FREE char *namespace = json_get_string(reference, "namespace");
    struct object *claim = named(self, CLAIMS, namespace, json_get_word(reference, "name"));
    if (claim && is_reserved_for(volume, claim)) {
        if (!text_is(json_get_word(claim->json, "status.phase"), "Bound"))
            simulation_visit(self, claim);
        return;
    }
    if (!reference.size && text_is(json_get_word(volume->json, "status.phase"), "Available"))
        offer_to_claims(self, volume);
    if (store_get(volume->collection, volume->key) != volume)
        return;
    bool is_released = json_get_word(reference, "uid").size;
    if (object_is_terminating(volume)) {
        simulation_drop_finalizer(self, volume, VOLUME_PROTECTION);
    } else if (is_released &&
               text_is(json_get_word(volume->json, "spec.persistentVolumeReclaimPolicy"),
                       "Delete")) {
        simulation_delete(self, volume, "{}");
    } else {
        AUTO_TREE *changed = tree_parse(volume->json);
        tree_set_string(changed, "status.phase", is_released ? "Released" : "Available");
        simulation_put(self, volume, "status", changed);
    }
}

static void visit(struct simulation *self, struct object *object)
{
    if (object_is(object, CLAIMS))
        visit_claim(self, object);
    else if (object_is(object, VOLUMES))
        visit_volume(self, object);
}

const struct simulator volume_simulator = {note, visit, NULL};
