/* The volume controller, and a provisioner for every storage class. */
#include "common/kube/names.h"
#include "common/kube/pod.h"
#include "fakeapi/resources/admission.h"
#include "fakeapi/simulate/simulators.h"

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

static void note(struct simulation *self, struct object *before, struct object *after)
{
    const struct object *either = after ? after : before;
    if (object_is(either, CLAIMS) && !after)
        simulation_visit(self,
                         named(self, VOLUMES, "", json_get_word(before->json, "spec.volumeName")));
    if (object_is(either, "pods"))
        JSON_ELEMENTS (volume, json_get(either->json, "spec.volumes"))
            simulation_visit(self,
                             named(self, CLAIMS, either->namespace,
                                   json_get_word(volume.value, "persistentVolumeClaim.claimName")));
    if (!before &&
        (object_is(after, VOLUMES) || object_is(after, "storageclasses.storage.k8s.io"))) {
        SCOPED(object_list_free)
        object_list claims = store_list(store_collection(&self->api->store, CLAIMS));
        VECTOR_EACH (claim, &claims)
            if (!text_is(json_get_word((*claim)->json, "status.phase"), "Bound"))
                simulation_visit(self, *claim);
    }
}

/* Whether a pod that has a node, and has not finished, mounts it. */
static bool is_in_use(struct simulation *self, const struct object *claim)
{
    SCOPED(object_list_free)
    object_list pods = store_list(store_collection(&self->api->store, "pods"));
    VECTOR_EACH (pod, &pods)
        if (string_equal((*pod)->namespace, claim->namespace) && !pod_is_finished((*pod)->json) &&
            json_get_word((*pod)->json, "spec.nodeName").size &&
            json_find(json_get((*pod)->json, "spec.volumes"), "persistentVolumeClaim.claimName",
                      claim->name)
                .size)
            return true;
    return false;
}

static bool is_reserved_for(const struct object *volume, const struct object *claim)
{
    struct text reference = json_get(volume->json, "spec.claimRef"),
                uid = json_get_word(reference, "uid");
    return text_is(json_get_word(reference, "name"), claim->name) &&
           text_is(json_get_word(reference, "namespace"), claim->namespace) &&
           (!uid.size || text_equal(uid, claim->uid));
}

static quantity size_of(const struct object *volume)
{
    return quantity_from_json(json_get(volume->json, "spec.capacity.storage"));
}

static bool suits(const struct object *volume, const struct object *claim)
{
    struct text has = json_get(volume->json, "spec"), wants = json_get(claim->json, "spec");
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
           size_of(volume) >= quantity_from_json(json_get(wants, "resources.requests.storage"));
}

/* The one that is reserved for the claim, or else the smallest that suits it. A new reference. */
static struct object *choose_volume(struct simulation *self, const struct object *claim,
                                    bool takes_any)
{
    SCOPED(object_list_free)
    object_list volumes = store_list(store_collection(&self->api->store, VOLUMES));
    struct object *best = NULL;
    VECTOR_EACH (volume, &volumes) {
        if (is_reserved_for(*volume, claim))
            return object_retain(*volume);
        if (takes_any && suits(*volume, claim) && (!best || size_of(*volume) < size_of(best)))
            best = *volume;
    }
    return object_retain(best);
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
    AUTO_TREE *wants = tree_parse(json_get(claim->json, "spec"));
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
