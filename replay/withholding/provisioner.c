#include "replay/withholding/provisioner.h"

#include "tape/lives/lives.h"

#define CLASSES "storageclasses.storage.k8s.io"
#define PROVISIONED_BY "pv.kubernetes.io/provisioned-by"

/* When the tape shows a claim's node to be selected, and how long its volume then took. */
struct provisioning {
    nanoseconds selected, delay;
};

struct recorded_class {
    nanoseconds delay;
    char *terms; /* JSON: the requirements of a volume's node affinity; or NULL */
};

struct provisioner {
    struct store *store;
    struct map claims;  /* by UID, to a struct provisioning */
    struct map classes; /* by name, to a struct recorded_class */
};

static struct text annotation(struct text object, const char *key)
{
    return json_word(json_member(json_get(object, "metadata.annotations"), text_of(key)));
}

struct text selected_node(struct text claim)
{
    return annotation(claim, SELECTED_NODE);
}

void annotation_set(tree *object, const char *key, tree *taken)
{
    if (taken)
        tree_default(object, "metadata.annotations", tree_new_object());
    tree *annotations = tree_get(object, "metadata.annotations");
    if (!tree_is_object(annotations))
        tree_release(taken);
    else if (taken)
        tree_put(annotations, key, taken);
    else
        tree_remove(annotations, key);
}

static struct text class_name(struct text claim_or_volume)
{
    return json_get_word(claim_or_volume, "spec.storageClassName");
}

/* The JSON of that object in the store, or an absent text. */
static struct text find(const struct provisioner *self, const char *collection, struct text name)
{
    AUTO_FREE char *key = text_copy(name);
    const struct object *object = store_find(self->store, collection, key);
    return object ? object->json : NO_TEXT;
}

/* Learning from the tape */

static struct recorded_class *class_of(struct provisioner *self, struct text claim_or_volume)
{
    struct map_entry *slot = map_slot(&self->classes, class_name(claim_or_volume));
    if (!slot->value)
        slot->value = NEW(struct recorded_class);
    return slot->value;
}

static void survey_claim(struct provisioner *self, struct text claim, nanoseconds time)
{
    if (!time || !selected_node(claim).size)
        return;
    struct text uid = json_get_word(claim, "metadata.uid");
    struct provisioning *provisioning = map_get(&self->claims, uid);
    if (!json_get_word(claim, "spec.volumeName").size && !provisioning) {
        provisioning = NEW(struct provisioning);
        *provisioning = (struct provisioning){time, NEVER};
        map_put(&self->claims, uid, provisioning);
    } else if (json_get_word(claim, "spec.volumeName").size && provisioning &&
               provisioning->delay == NEVER) {
        provisioning->delay = time - provisioning->selected;
        class_of(self, claim)->delay = provisioning->delay;
    }
}

void provisioner_survey(struct provisioner *provisioner, const struct timeline_event *event,
                        nanoseconds time)
{
    struct text json = event->record.json;
    if (event_is_of(event, VOLUME_CLAIMS)) {
        survey_claim(provisioner, json, time);
    } else if (event_is_of(event, VOLUMES)) {
        JSON_ELEMENTS (term, json_get(json, "spec.nodeAffinity.required.nodeSelectorTerms"))
            string_replace(&class_of(provisioner, json)->terms,
                           text_copy(json_get(term.value, "matchExpressions")));
    }
}

bool provisioner_waits_for_scheduler(const struct provisioner *provisioner,
                                     const struct object *claim)
{
    struct text class = find(provisioner, CLASSES, class_name(claim->json));
    return text_is(json_get_word(class, "volumeBindingMode"), "WaitForFirstConsumer") &&
           !json_get_word(claim->json, "spec.volumeName").size && !selected_node(claim->json).size;
}

nanoseconds provisioner_delay(const struct provisioner *provisioner, const struct object *claim)
{
    const struct provisioning *own = map_get(&provisioner->claims, claim->uid);
    const struct recorded_class *class = map_get(&provisioner->classes, class_name(claim->json));
    if (own && own->delay != NEVER)
        return own->delay;
    return class ? class->delay : 0;
}

/* Volumes of this run */

static void require_label(tree *term, struct text node, struct text key)
{
    struct text value = json_member(json_get(node, "metadata.labels"), json_word(key));
    if (value.size)
        tree_append(term, "matchExpressions",
                    tree_format("{'key':%.*s,'operator':'In','values':[%.*s]}", TEXT_ARG(key),
                                TEXT_ARG(value)));
}

/* Ties it to the node by the labels that its class's recorded volumes use, or else its driver. */
static void set_affinity(const struct provisioner *self, tree *volume, struct text claim,
                         const char *driver)
{
    const struct recorded_class *class = map_get(&self->classes, class_name(claim));
    struct text node = find(self, "nodes", selected_node(claim));
    struct text drivers =
        json_get(find(self, "csinodes.storage.k8s.io", selected_node(claim)), "spec.drivers");
    AUTO_TREE *term = tree_new_object();
    if (class && class->terms) {
        JSON_ELEMENTS (requirement, text_of(class->terms))
            require_label(term, node, json_get(requirement.value, "key"));
    } else {
        JSON_ELEMENTS (key, json_get(json_find(drivers, "name", driver), "topologyKeys"))
            require_label(term, node, key.value);
    }
    if (tree_get(term, "matchExpressions"))
        tree_append(volume, "spec.nodeAffinity.required.nodeSelectorTerms", tree_retain(term));
}

static void put(struct provisioner *self, const char *collection, tree *object)
{
    AUTO_BUFFER json = {0};
    tree_print(&json, object);
    store_put(self->store, store_collection(self->store, collection), buffer_text(&json), true,
              AUTHOR_TAPE);
}

char *provisioner_provision(struct provisioner *provisioner, const struct object *claim)
{
    char *name = string_format("pvc-%.*s", TEXT_ARG(claim->uid));
    struct text class = find(provisioner, CLASSES, class_name(claim->json));
    AUTO_FREE char *driver = json_get_string(class, "provisioner");
    AUTO_FREE char *uid = text_copy(claim->uid);
    AUTO_TREE *wants = tree_parse(claim->json);
    AUTO_TREE *volume = tree_format(
        "{'kind':'PersistentVolume','apiVersion':'v1',"
        "'metadata':{'name':%s,'uid':%s,'annotations':{%s:%s}},"
        "'spec':{'csi':{'driver':%s,'volumeHandle':%s},'claimRef':{'kind':'PersistentVolumeClaim',"
        "'apiVersion':'v1','namespace':%s,'name':%s,'uid':%s}}}",
        name, name, PROVISIONED_BY, driver, driver, name, claim->namespace, claim->name, uid);
    static const char *const shared[] = {"spec.accessModes", "spec.storageClassName",
                                         "spec.volumeMode"};
    ARRAY_EACH (path, shared)
        tree_adopt(volume, *path, wants);
    tree_set(volume, "spec.capacity", tree_copy(tree_get(wants, "spec.resources.requests")));
    tree_set(volume, "spec.persistentVolumeReclaimPolicy",
             tree_parse(json_get(class, "reclaimPolicy")));
    set_affinity(provisioner, volume, claim->json, driver);
    put(provisioner, VOLUMES, volume);
    return name;
}

void provisioner_bind(struct provisioner *provisioner, const struct object *claim, const char *name)
{
    AUTO_TREE *bound = tree_parse(claim->json);
    AUTO_TREE *volume = tree_parse(find(provisioner, VOLUMES, text_of(name)));
    if (!volume)
        return;
    tree_set_string(volume, "status.phase", "Bound");
    put(provisioner, VOLUMES, volume);
    annotation_set(bound, BIND_COMPLETED, tree_new_string("yes"));
    tree_set_string(bound, "spec.volumeName", name);
    tree_set_string(bound, "status.phase", "Bound");
    tree_set(bound, "status.accessModes", tree_copy(tree_get(volume, "spec.accessModes")));
    tree_set(bound, "status.capacity", tree_copy(tree_get(volume, "spec.capacity")));
    put(provisioner, VOLUME_CLAIMS, bound);
}

/* A volume that was there before its claim, and is not retained, is wiped and offered again. */
void provisioner_reclaim(struct provisioner *provisioner, const char *name)
{
    struct object *object = store_find(provisioner->store, VOLUMES, name);
    if (!object)
        return;
    bool is_retained =
        text_is(json_get_word(object->json, "spec.persistentVolumeReclaimPolicy"), "Retain");
    if (!is_retained && text_is(object->uid, name)) {
        store_remove(provisioner->store, object, NO_TEXT, AUTHOR_TAPE);
        return;
    }
    AUTO_TREE *volume = tree_parse(object->json);
    tree_set_string(volume, "status.phase", is_retained ? "Released" : "Available");
    if (!is_retained)
        tree_set(volume, "spec.claimRef", NULL);
    put(provisioner, VOLUMES, volume);
}

struct provisioner *provisioner_new(struct fakeapi *api)
{
    struct provisioner *provisioner = NEW(struct provisioner);
    provisioner->store = fakeapi_store(api);
    return provisioner;
}

static void free_class(void *class)
{
    free(((struct recorded_class *)class)->terms);
    free(class);
}

void provisioner_free(struct provisioner *provisioner)
{
    map_clear(&provisioner->claims, free);
    map_clear(&provisioner->classes, free_class);
    free(provisioner);
}
