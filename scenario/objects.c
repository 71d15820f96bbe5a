#include "scenario/objects.h"

#include "common/kube/names.h"
#include "common/os/file.h"
#include "fakeapi/load.h"

static tree *tree_of(const struct yaml *node)
{
    AUTO_BUFFER json = {0};
    if (node)
        yaml_to_json(&json, node);
    return tree_parse(buffer_text(&json));
}

static const char *word_or(const struct yaml *fields, const char *key, const char *otherwise)
{
    const struct yaml *node = yaml_get(fields, key);
    return node ? buffer_string(&node->scalar) : otherwise;
}

static tree *draft_node(const struct yaml *fields, UNUSED const char *scheduler_name)
{
    return tree_format("{'status':{'capacity':{'cpu':%s,'memory':%s,'pods':%s},"
                       "'conditions':[{'type':'Ready','status':'True'}]}}",
                       word_or(fields, "cpu", "1"), word_or(fields, "memory", "16Gi"),
                       word_or(fields, "pods", "110"));
}

#define HOSTNAME "kubernetes.io/hostname"

static void complete_node(tree *node)
{
    const char *name = tree_string(node, "metadata.name");
    tree_default(node, "metadata.labels", tree_new_object());
    tree *labels = tree_get(node, "metadata.labels"), *given = tree_member(labels, HOSTNAME);
    if (tree_has(labels, HOSTNAME) && !given)
        tree_remove(labels, HOSTNAME);
    else if (tree_is_object(labels) && !given && name_is_label_value(text_of(name)))
        tree_put(labels, HOSTNAME, tree_new_string(name));
    tree *allocatable = tree_get(node, "status.allocatable");
    if (tree_is_object(allocatable))
        tree_set(node, "status.allocatable",
                 tree_merge_patch(tree_copy(tree_get(node, "status.capacity")), allocatable));
}

static tree *draft_pod(const struct yaml *fields, const char *scheduler_name)
{
    tree *pod = tree_format("{'spec':{'schedulerName':%s}}", scheduler_name);
    tree *container =
        tree_format("{'name':'main','image':'pause','resources':{'requests':{'cpu':%s}}}",
                    word_or(fields, "cpu", "1"));
    tree_set(container, "resources.requests.memory", tree_of(yaml_get(fields, "memory")));
    if (yaml_get(fields, "hostPort")) {
        tree *port = tree_new_object();
        tree_set(port, "containerPort", tree_of(yaml_get(fields, "hostPort")));
        tree_set(port, "hostPort", tree_of(yaml_get(fields, "hostPort")));
        tree_append(container, "ports", port);
    }
    tree_append(pod, "spec.containers", container);
    tree_set(pod, "spec.priority", tree_of(yaml_get(fields, "priority")));
    if (yaml_get(fields, "node")) {
        tree_set_string(pod, "spec.nodeName", word_or(fields, "node", ""));
        tree_set_string(pod, "status.phase", "Running");
    }
    if (yaml_get(fields, "claim"))
        tree_append(pod, "spec.volumes",
                    tree_format("{'name':'data','persistentVolumeClaim':{'claimName':%s}}",
                                word_or(fields, "claim", "")));
    return pod;
}

/* Its name, PLURAL.GROUP, says the rest. */
static tree *draft_definition(const struct yaml *fields, UNUSED const char *scheduler_name)
{
    struct text group = text_of(word_or(fields, "name", ""));
    AUTO_FREE char *plural = text_copy(text_cut(&group, '.'));
    return tree_format(
        "{'spec':{'group':%s,'scope':%s,'names':{'plural':%s,'kind':%s},'versions':[{"
        "'name':'v1','served':true,'storage':true,'schema':{'openAPIV3Schema':{"
        "'type':'object','x-kubernetes-preserve-unknown-fields':true}}}]}}",
        group.data, word_or(fields, "scope", "Namespaced"), plural, word_or(fields, "kind", ""));
}

static const struct shorthand {
    const char *storage, *keys;
    tree *(*draft)(const struct yaml *fields, const char *scheduler_name);
    void (*complete)(tree *object); /* once it has all that the scenario gives it; may be NULL */
} shorthands[] = {
    {"nodes", "cpu,memory,pods", draft_node, complete_node},
    {"pods", "cpu,memory,node,priority,claim,hostPort", draft_pod, NULL},
    {DEFINITIONS, "kind,scope", draft_definition, NULL},
};

/* "configmap/parent", or {object: configmap/parent, block: true, controller: true, missing: true}.
 */
static bool add_owner(const struct reading *reading, const struct yaml *node, const char *namespace,
                      tree *object)
{
    const char *written = "";
    bool blocks = false, controls = false, is_missing = false, is_long = node->kind == YAML_MAPPING;
    if ((is_long && !reading_mapping(reading, node, "object,block,controller,missing")) ||
        !reading_string(reading, is_long ? yaml_get(node, "object") : node, &written) ||
        !reading_bool(reading, yaml_get(node, "block"), &blocks) ||
        !reading_bool(reading, yaml_get(node, "controller"), &controls) ||
        !reading_bool(reading, yaml_get(node, "missing"), &is_missing))
        return false;
    struct text name = text_of(written);
    const struct resource *resource =
        catalog_find_word(fakeapi_catalog(reading->api), text_cut(&name, '/'));
    if (!resource || !name.size)
        return reading_fail(reading, node, "\"%s\" is not an owner such as configmap/parent",
                            written);
    AUTO_FREE char *key = name_key(!resource->is_namespaced ? ""
                                   : *namespace             ? namespace
                                                            : "default",
                                   name.data);
    const struct object *owner = store_find(fakeapi_store(reading->api), resource->storage, key);
    AUTO_FREE char *place = string_format("%s/%s", resource->storage, key);
    if (!owner && !is_missing && !(reading->awaited && map_get(reading->awaited, text_of(place))))
        return reading_fail(
            reading, node,
            "there is no %s; say \"missing: true\" if that is meant, or await it first", written);
    AUTO_FREE char *uid = is_missing || !owner
                              ? string_copy(fakeapi_new_uid(reading->api, text_of(written)).text)
                              : text_copy(owner->uid);
    tree *reference = tree_format("{'apiVersion':%s,'kind':%s,'name':%s,'uid':%s}",
                                  resource->api_version, resource->kind, name.data, uid);
    if (blocks)
        tree_set(reference, "blockOwnerDeletion", tree_new_bool(true));
    if (controls)
        tree_set(reference, "controller", tree_new_bool(true));
    tree_append(object, "metadata.ownerReferences", reference);
    return true;
}

/* As a merge patch does, except that a null is kept, for the object may itself be a patch. */
static void overlay(tree *target, tree *source)
{
    TREE_MEMBERS (key, value, source) {
        if (tree_is_object(value) && tree_is_object(tree_member(target, key)))
            overlay(tree_member(target, key), value);
        else
            tree_put(target, key, tree_retain(value));
    }
}

/* From a mapping, or from text such as "app=web,!old", in which "!" removes an entry. */
static bool set_entries(const struct reading *reading, const struct yaml *node, const char *path,
                        tree *object)
{
    AUTO_TREE *given = tree_of(node);
    if (!given || tree_is_object(given)) {
        tree_set(object, path, tree_retain(given));
        if (!given)
            return true;
        TREE_MEMBERS (key, value, given)
            if (!name_is_label_key(text_of(key)) && string_equal(path, "metadata.labels"))
                return reading_fail(reading, node, "\"%s\" is not the key of a label", key);
            else if (value && !tree_is_string(value))
                return reading_fail(reading, yaml_get(node, key),
                                    "the value of \"%s\" must be text; put it in quotes", key);
        return true;
    }
    if (node->kind == YAML_SEQUENCE && !node->children.count)
        return true;
    const char *text = NULL;
    if (!reading_string(reading, node, &text))
        return false;
    tree_set(object, path, tree_new_object());
    TEXT_EACH (entry, text_of(text), ',') {
        struct text value = text_trim(entry);
        bool removes = text_skip(&value, "!");
        AUTO_FREE char *key = text_copy(text_trim(text_cut(&value, '=')));
        AUTO_FREE char *word = text_copy(text_trim(value));
        if (!name_is_label_key(text_of(key)) || removes == (value.data != NULL))
            return reading_fail(reading, node, "\"%.*s\" is neither KEY=VALUE nor !KEY",
                                TEXT_ARG(entry));
        tree_put(tree_get(object, path), key, removes ? NULL : tree_new_string(word));
    }
    return true;
}

static bool apply_fields(const struct reading *reading, const struct yaml *fields,
                         const char *namespace, tree *object)
{
    const struct yaml *finalizers = yaml_get(fields, "finalizers");
    AUTO_TREE *names = tree_of(finalizers);
    if (names && !reading_list(reading, finalizers))
        return false;
    tree_set(object, "metadata.finalizers", tree_retain(names));
    if (!set_entries(reading, yaml_get(fields, "labels"), "metadata.labels", object) ||
        !set_entries(reading, yaml_get(fields, "annotations"), "metadata.annotations", object))
        return false;
    const struct yaml *owners = yaml_get(fields, "owners"), *with = yaml_get(fields, "with");
    if (owners && !reading_list(reading, owners))
        return false;
    if (owners)
        YAML_EACH (owner, owners)
            if (!add_owner(reading, owner, namespace, object))
                return false;
    AUTO_TREE *more = tree_of(with);
    if (with && !tree_is_object(more))
        return reading_fail(reading, with, "\"with\" must be a mapping");
    if (with)
        overlay(object, more);
    return true;
}

tree *objects_read_patch(const struct reading *reading, const struct yaml *fields,
                         const char *namespace)
{
    static const struct {
        const char *key, *member;
    } clearable[] = {{"labels", "labels"},
                     {"annotations", "annotations"},
                     {"finalizers", "finalizers"},
                     {"owners", "ownerReferences"}};
    AUTO_TREE *patch = tree_new_object();
    if (!apply_fields(reading, fields, namespace, patch))
        return NULL;
    ARRAY_EACH (row, clearable) {
        const struct yaml *given = yaml_get(fields, row->key);
        AUTO_TREE *value = tree_of(given);
        tree *merged = tree_member(tree_get(patch, "metadata"), row->member);
        if ((given && !tree_length(value) && !merged) ||
            (tree_is_object(merged) && !tree_member_count(merged))) {
            tree_default(patch, "metadata", tree_new_object());
            tree_put(tree_get(patch, "metadata"), row->member, NULL);
        }
    }
    if (tree_member_count(patch))
        return tree_retain(patch);
    (void)reading_fail(reading, fields,
                       "this patch changes nothing; give it one of " OBJECT_FIELDS);
    return NULL;
}

/* Merged with an empty list, a list would stay as it is. */
static void clear_empty_lists(tree *patch)
{
    TREE_ELEMENTS (element, patch)
        clear_empty_lists(element);
    if (!tree_is_object(patch))
        return;
    TREE_MEMBERS (key, value, patch) {
        if (tree_is_array(value) && !tree_length(value))
            tree_put(patch, key, NULL);
        else
            clear_empty_lists(value);
    }
}

void objects_make_strategic(tree *patch, const struct object *object)
{
    clear_empty_lists(patch);
    if (tree_length(tree_get(patch, "metadata.ownerReferences")))
        tree_append(patch, "metadata.ownerReferences", tree_format("{'$patch':'replace'}"));
    tree *finalizers = tree_get(patch, "metadata.finalizers");
    if (!tree_length(finalizers))
        return;
    JSON_ELEMENTS (old, json_get(object->metadata, "finalizers")) {
        AUTO_FREE char *name = text_copy(json_word(old.value));
        if (!tree_find(finalizers, "", name))
            tree_append(patch, "metadata.$deleteFromPrimitiveList/finalizers",
                        tree_parse(old.value));
    }
}

static bool store_object(const struct reading *reading, const struct yaml *node, tree *object,
                         enum storing how)
{
    struct fakeapi *api = reading->api;
    AUTO_BUFFER json = {0};
    tree_print(&json, object);
    const struct resource *resource =
        catalog_find_kind(fakeapi_catalog(api), text_of(tree_string(object, "apiVersion")),
                          text_of(tree_string(object, "kind")));
    const char *namespace = tree_string(object, "metadata.namespace");
    AUTO_FREE char *key =
        name_key(*namespace || !resource || !resource->is_namespaced ? namespace : "default",
                 tree_string(object, "metadata.name"));
    struct object *old = resource && how == STORE_REPLACING
                             ? store_find(fakeapi_store(api), resource->storage, key)
                             : NULL;
    if (old)
        store_remove(fakeapi_store(api), old, NO_TEXT, AUTHOR_SCENARIO);
    return (how == STORE_APPLYING ? load_apply : load_object)(api, buffer_text(&json),
                                                              AUTHOR_SCENARIO, reading->error) ||
           reading_blame(reading, node);
}

static bool create_from_shorthand(const struct reading *reading, const struct yaml *fields,
                                  const char *scheduler_name, enum storing how)
{
    const struct resource *resource =
        catalog_find_word(fakeapi_catalog(reading->api), text_of(fields->key));
    const struct shorthand *special = NULL;
    ARRAY_EACH (row, shorthands)
        if (string_equal(row->storage, resource->storage))
            special = row;
    AUTO_FREE char *keys = string_format("name,%scount," OBJECT_FIELDS "%s%s",
                                         resource->is_namespaced ? "namespace," : "",
                                         special ? "," : "", special ? special->keys : "");
    const char *name = NULL, *namespace = resource->is_namespaced ? "default" : "";
    int64_t count = 0;
    if (!reading_mapping(reading, fields, keys) ||
        !reading_string(reading, yaml_get(fields, "name"), &name) ||
        !reading_string(reading, yaml_get(fields, "namespace"), &namespace) ||
        !reading_count(reading, yaml_get(fields, "count"), &count))
        return false;
    if (!name)
        return reading_fail(reading, fields, "\"%s\" needs a name", fields->key);
    for (int number = 1; number <= MAX(count, 1); number++) {
        AUTO_FREE char *numbered = count ? string_format("%s-%d", name, number) : string_copy(name);
        AUTO_TREE *object = special ? special->draft(fields, scheduler_name) : tree_new_object();
        tree_set_string(object, "apiVersion", resource->api_version);
        tree_set_string(object, "kind", resource->kind);
        tree_set_string(object, "metadata.name", numbered);
        tree_set_string(object, "metadata.namespace", namespace);
        if (!apply_fields(reading, fields, namespace, object))
            return false;
        if (special && special->complete)
            special->complete(object);
        if (!store_object(reading, fields, object, how))
            return false;
    }
    return true;
}

/* One object, or a list of them. */
static bool create_from_manifest(const struct reading *reading, const struct yaml *node,
                                 enum storing how)
{
    AUTO_TREE *manifest = tree_of(node);
    const struct yaml *items = yaml_get(node, "items");
    if (!items || !text_ends(text_of(tree_string(manifest, "kind")), "List"))
        return store_object(reading, node, manifest, how);
    YAML_EACH (item, items)
        if (!create_from_manifest(reading, item, how))
            return false;
    return true;
}

static bool create_from_file(const struct reading *reading, const char *path, enum storing how)
{
    AUTO_BUFFER text = {0};
    if (!file_read_text(path, &text, reading->error))
        return false;
    if (!text_ends(buffer_text(&text), "\n"))
        buffer_put(&text, '\n'); /* as kubectl does, which shows in a last block scalar */
    SCOPED(yaml_release)
    struct yaml *documents = yaml_parse(path, buffer_text(&text), reading->error);
    if (!documents)
        return false;
    struct reading within = {.path = path, .api = reading->api, .error = reading->error};
    YAML_EACH (document, documents)
        if (!create_from_manifest(&within, document, how))
            return false;
    return documents->children.count || fail(reading->error, "%s holds no objects", path);
}

/* {file: PATH}, which may be a folder. The objects are created in the order in which they stand. */
static bool create_from_files(const struct reading *reading, const struct yaml *node,
                              enum storing how)
{
    const char *name = NULL;
    if (!reading_mapping(reading, node, "file") ||
        !reading_string(reading, yaml_get(node, "file"), &name))
        return false;
    AUTO_FREE char *path = path_beside(reading->path, name);
    SCOPED(string_list_free) string_list files = {0};
    if (!file_is_folder(path))
        VECTOR_PUSH(&files, string_copy(path));
    else if (!folder_list_documents(path, &files, reading->error))
        return reading_blame(reading, node);
    VECTOR_EACH (file, &files)
        if (!create_from_file(reading, *file, how))
            return reading_blame(reading, node);
    return files.count ||
           reading_fail(reading, node, "%s holds no .yaml, .yml or .json file", path);
}

bool objects_create(const struct reading *reading, const struct yaml *node,
                    const char *scheduler_name, enum storing how)
{
    if (yaml_get(node, "apiVersion") || yaml_get(node, "kind"))
        return create_from_manifest(reading, node, how);
    if (yaml_get(node, "file"))
        return create_from_files(reading, node, how);
    const struct yaml *fields;
    if (!reading_mapping_with_resource(reading, node, "", &fields))
        return false;
    return fields ? create_from_shorthand(reading, fields, scheduler_name, how)
                  : reading_fail(reading, node,
                                 "this must be a manifest, or shorthand such as pod: {name: p}");
}
