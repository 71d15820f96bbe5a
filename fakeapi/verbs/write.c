/* Create and update, and the saving of any write's result. */
#include "common/kube/names.h"
#include "fakeapi/codec/normalise.h"
#include "fakeapi/managedfields/managers.h"
#include "fakeapi/resources/rules.h"
#include "fakeapi/verbs/rest.h"

static bool is_unchanged(const struct request *request, struct text json, const struct object *old)
{
    bool is_alike = text_is(old->api_version, request->resource->api_version);
    if (is_alike ? !old->is_verbatim : request->is_converted)
        return managers_differ_only_in_times(json, old->json);
    AUTO_TREE *before = rest_read_object(request, old);
    AUTO_BUFFER printed = {0};
    tree_print(&printed, before);
    return managers_differ_only_in_times(json, buffer_text(&printed));
}

/* etcd's default limit. A built-in object is stored in protobuf, and so is smaller than its JSON. A
 * recorded one may come from a cluster with a higher limit. */
static bool fits_storage(const struct request *request, struct text json, const struct object *old)
{
    enum { LARGEST = 1536 * 1024 };
    return json.size <= LARGEST || request->resource->type || request->is_internal ||
           (old && old->json.size > LARGEST);
}

bool rest_save(struct request *request, tree *changed, struct object *old, int code)
{
    enum { USUAL_GROWTH = 512 };
    bool is_verbatim = rest_keeps_unknown(request, old);
    /* Any value keeps the field's place; the store sets the real one. */
    tree_default(changed, "metadata.resourceVersion", tree_new_string("0"));
    /* What a webhook has converted stays in the version that it has. */
    struct resource as = *request->resource;
    AUTO_FREE char *version =
        request->is_converted ? string_copy(tree_string(changed, "apiVersion")) : NULL;
    if (version)
        as.kind_api_version = version;
    struct error error;
    if (!normalise_tree(request->view.schema, &as, changed,
                        (struct normalise_options){.keeps_unknown = is_verbatim}, &error))
        return status_bad_request(request, "%s", error.message);
    AUTO_BUFFER json = {0};
    buffer_reserve(&json, (old ? old->json.size : 4 * request->body.size) + USUAL_GROWTH);
    tree_print(&json, changed);
    if (old && is_unchanged(request, buffer_text(&json), old))
        return answer_object(request, code, old);
    if (request_is_dry_run(request)) {
        AUTO_OBJECT *draft =
            object_new(request->collection, buffer_text(&json), old ? old->revision : 0, false);
        return answer_object(request, code, draft);
    }
    if (!fits_storage(request, buffer_text(&json), old))
        return status_fail(request, 500, "", "etcdserver: request is too large");
    struct object *stored = store_put(&request->api->store, request->collection, buffer_text(&json),
                                      is_verbatim, request->author);
    answer_object(request, code, stored);
    if (string_equal(request->collection->name, DEFINITIONS))
        rest_follow_definition(request, stored);
    return true;
}

static bool settle_namespace(struct request *request, tree *object)
{
    const char *namespace = tree_string(object, "metadata.namespace");
    if (*namespace && *request->namespace && !string_equal(namespace, request->namespace))
        return status_bad_request(request, "the namespace of the provided object does not match "
                                           "the namespace sent on the request");
    tree_set(object, "metadata.namespace",
             *request->namespace ? tree_new_string(request->namespace) : NULL);
    return true;
}

bool rest_settle_identity(struct request *request, tree *object)
{
    const char *name = tree_string(object, "metadata.name");
    if (*request->name && !string_equal(name, request->name))
        return status_bad_request(
            request, "the name of the object (%s) does not match the name on the URL (%s)", name,
            request->name);
    return settle_namespace(request, object);
}

bool rest_submit(struct request *request, const struct write_steps *steps)
{
    AUTO_TREE *object = rest_read_body(request);
    return object && settle_namespace(request, object) &&
           write_begin(request, steps, OPERATION_CREATE, NULL, object, NULL);
}

static void generate_name(struct request *request, tree *object)
{
    const char *stem = tree_string(object, "metadata.generateName");
    if (!*stem || *tree_string(object, "metadata.name"))
        return;
    for (bool is_taken = true; is_taken;) {
        AUTO_FREE char *name = name_generate(stem, &request->api->random);
        tree_set_string(object, "metadata.name", name);
        AUTO_FREE char *key = name_key(request->namespace, name);
        is_taken = store_get(request->collection, key);
    }
}

/* What only the server may set. A new object loses the first few before admission sees it. */
static const char *const own_metadata[] = {
    "metadata.uid",
    "metadata.creationTimestamp",
    "metadata.deletionTimestamp",
    "metadata.deletionGracePeriodSeconds",
    "metadata.generation",
    "metadata.resourceVersion",
};
enum { HIDDEN_FROM_ADMISSION = 4 };

/* An apply has settled who owns what by now. It may wait. */
static bool note_managers(struct request *request, tree *object, tree *old)
{
    return (request->verb == VERB_PATCH && request->patch_type == PATCH_APPLY) ||
           managers_note_update(request, object, old);
}

static bool apply_rules(struct request *request, struct rules rules, tree *object, tree *old)
{
    bool is_idle = rules.idle && (!rules.idle_with || tree_get(object, rules.idle_with));
    if (is_idle && !old && !(rules.plugin && fakeapi_runs_plugin(request->api, rules.plugin)))
        request_warn(request, "kubetape stores this, but does not %s", rules.idle);
    return (!rules.prepare || rules.prepare(request, object, old)) &&
           rules_validate(request, object, old);
}

static void drop_status(struct request *request, struct rules rules, tree *object)
{
    bool keeps = rules.kept_status && request->api->catalog.minor >= rules.kept_status_since;
    tree *kept = keeps ? tree_retain(tree_get(object, rules.kept_status)) : NULL;
    tree_set(object, "status", NULL);
    if (kept)
        tree_set(object, rules.kept_status, kept);
}

static bool prepare_addition(struct write *write)
{
    struct request *request = write->request;
    struct rules rules = rules_of(request);
    tree *object = write->admission.object;
    if (!rest_settle_identity(request, object))
        return false;
    bool has_version = *tree_string(object, "metadata.resourceVersion");
    generate_name(request, object);
    AUTO_FREE char *key = name_key(request->namespace, tree_string(object, "metadata.name"));
    if (!request->is_internal) {
        ARRAY_EACH (path, own_metadata)
            tree_set(object, *path, NULL);
        if (request->resource->has_status && !(rules.flags & KEEPS_STATUS_ON_CREATE))
            drop_status(request, rules, object);
    }
    tree_default(object, "metadata.uid",
                 tree_new_string(fakeapi_new_uid(request->api, text_of(key)).text));
    tree_default(object, "metadata.creationTimestamp",
                 tree_new_string(fakeapi_now(request->api).text));
    if (rules.flags & COUNTS_GENERATIONS)
        tree_default(object, "metadata.generation", tree_new_integer(1));
    if (!apply_rules(request, rules, object, NULL))
        return false;
    /* It is the storage that minds, which a dry run does not reach. */
    if (has_version && !request->is_internal && request->verb == VERB_CREATE &&
        !request_is_dry_run(request))
        return status_fail(request, 500, "",
                           "resourceVersion should not be set on objects to be created");
    write->result = tree_retain(object);
    return true;
}

static bool commit_addition(struct write *write)
{
    struct request *request = write->request;
    const char *name = tree_string(write->result, "metadata.name");
    AUTO_FREE char *key = name_key(request->namespace, name);
    const struct object *present = store_get(request->collection, key);
    if (present)
        return status_exists(request, status_details_of(request, name),
                             object_is_terminating(present));
    return rest_save(request, write->result, NULL, 201);
}

bool rest_add(struct request *request, tree *object)
{
    static const struct write_steps steps = {prepare_addition, commit_addition,
                                             .rests_on_stored = true};
    for (size_t i = 0; i < HIDDEN_FROM_ADMISSION && !request->is_internal; i++)
        tree_set(object, own_metadata[i], NULL);
    return note_managers(request, object, NULL) &&
           write_begin(request, &steps, OPERATION_CREATE, NULL, object, NULL);
}

bool rest_create(struct request *request)
{
    AUTO_TREE *object = rest_read_body(request);
    return object && rest_settle_identity(request, object) && rest_add(request, object);
}

bool rest_precondition_failed(struct request *request, const char *name, const char *field,
                              const char *wanted, const char *actual)
{
    struct status_details details = status_details_of(request, name);
    return status_conflict(request, details,
                           "StorageError: invalid object, Code: 4, Key: /registry/%s/%s%s%s, "
                           "ResourceVersion: 0, AdditionalErrorMsg: Precondition failed: %s in "
                           "precondition: %s, %s in object meta: %s",
                           details.kind, request->namespace, *request->namespace ? "/" : "", name,
                           field, wanted, field, actual);
}

static bool check_version(struct request *request, tree *object, tree *old)
{
    const char *version = tree_string(object, "metadata.resourceVersion");
    version += strspn(version, "0"); /* it is read as a number */
    struct status_details details = status_details_of(request, request->name);
    if (!*version) {
        if (rules_of(request).flags & NEEDS_VERSION_ON_UPDATE && !request->is_internal &&
            !string_equal(request->endpoint->subresource, "scale"))
            return status_invalid(request, details, FIELD_INVALID, "metadata.resourceVersion",
                                  "0: must be specified for an update");
    } else if (!string_equal(version, tree_string(old, "metadata.resourceVersion"))) {
        return status_conflict(request, details,
                               "the object has been modified; please apply your changes to the "
                               "latest version and try again");
    }
    return true;
}

static void adopt_sizes(tree *pod, tree *source, const char *list)
{
    TREE_FINDER(sized, tree_get(source, list), "name");
    TREE_ELEMENTS (container, tree_get(pod, list)) {
        tree *given = tree_finder_get(&sized, tree_string(container, "name"));
        if (given) {
            tree_adopt(container, "resources", given);
            tree_adopt(container, "resizePolicy", given);
        }
    }
}

/* A new tree that differs from `old` only in what the endpoint may change. */
static tree *confine(const struct request *request, tree *object, tree *old)
{
    enum { POD_LEVEL_RESIZE_SINCE = 36 }; /* InPlacePodLevelResourcesVerticalScaling */
    struct text subresource = text_of(request->endpoint->subresource);
    bool is_custom_status = text_is(subresource, "status") && !request->resource->type;
    if (is_custom_status || text_in_list(subresource, "resize,ephemeralcontainers")) {
        tree *confined = tree_copy(old);
        tree_adopt(confined, "metadata.managedFields", object);
        if (text_is(subresource, "resize")) {
            adopt_sizes(confined, object, "spec.containers");
            adopt_sizes(confined, object, "spec.initContainers");
            if (request->api->catalog.minor >= POD_LEVEL_RESIZE_SINCE)
                tree_adopt(confined, "spec.resources", object);
        } else {
            tree_adopt(confined, is_custom_status ? "status" : "spec.ephemeralContainers", object);
        }
        return confined;
    }
    if (!request->is_internal || subresource.size)
        TEXT_EACH (path, text_of(rules_out_of_reach(request)), ',')
            tree_adopt(object, AT("%.*s", TEXT_ARG(path)), old);
    return tree_retain(object);
}

/* A client may leave these out. Its changes to some are ignored, and to the others refused later.
 */
static void restore_own_metadata(tree *object, tree *old)
{
    tree_adopt(object, "metadata.resourceVersion", old);
    tree_adopt(object, "metadata.creationTimestamp", old);
    tree_adopt(object, "metadata.generation", old);
    if (tree_get(old, "metadata.deletionTimestamp"))
        tree_adopt(object, "metadata.deletionTimestamp", old);
    ARRAY_EACH (path, own_metadata)
        tree_default(object, *path, tree_copy(tree_get(old, *path)));
}

/* Whether `a` has something outside its metadata and status that `b` has not. */
static bool has_other_content(const struct request *request, tree *a, tree *b)
{
    TREE_MEMBERS (key, value, a) {
        bool is_status = request->resource->has_status && string_equal(key, "status");
        if (!is_status && !string_equal(key, "metadata") &&
            !tree_same_in(type_field(request->resource->type, text_of(key)), value,
                          tree_member(b, key)))
            return true;
    }
    return false;
}

bool rest_may_go(const struct request *request, tree *object)
{
    bool is_namespace = string_equal(request->resource->storage, "namespaces");
    return !tree_length(tree_get(object, "metadata.finalizers")) &&
           !tree_integer(object, "metadata.deletionGracePeriodSeconds", 0) &&
           !(is_namespace && tree_length(tree_get(object, "spec.finalizers")));
}

/* The write lifted the last hold on a deletion. Watchers see just that deletion. */
static bool finish_deletion(struct request *request, tree *object, struct object *stored)
{
    AUTO_BUFFER json = {0};
    tree_print(&json, object);
    AUTO_OBJECT *last =
        object_new(request->collection, buffer_text(&json), stored->revision, false);
    if (!request_is_dry_run(request)) {
        store_remove(&request->api->store, stored, NO_TEXT, request->author);
        rest_release_definition(request);
    }
    return answer_object(request, 200, last);
}

static bool is_new_generation(const struct request *request, struct rules rules, tree *object,
                              tree *old)
{
    const char *more = rules.also_counted;
    if (!(rules.flags & COUNTS_GENERATIONS) ||
        string_equal(request->endpoint->subresource, "status"))
        return false;
    return has_other_content(request, object, old) || has_other_content(request, old, object) ||
           (more && !tree_equal(tree_get(object, more), tree_get(old, more)));
}

bool rest_prepare_change(struct write *write, tree *incoming, tree *old)
{
    struct request *request = write->request;
    struct rules rules = rules_of(request);
    if (!rest_settle_identity(request, incoming) || !check_version(request, incoming, old))
        return false;
    restore_own_metadata(incoming, old);
    tree *object = write->result = confine(request, incoming, old);
    if (!apply_rules(request, rules, object, old))
        return false;
    if (is_new_generation(request, rules, object, old))
        tree_set_integer(object, "metadata.generation",
                         MIN(tree_integer(old, "metadata.generation", 0), INT64_MAX - 1) + 1);
    return true;
}

static bool prepare_change(struct write *write)
{
    struct admission *admission = &write->admission;
    if (!rest_prepare_change(write, admission->object, admission->old))
        return false;
    tree_release(admission->object);
    admission->object = tree_retain(write->result);
    return true;
}

bool rest_commit_change(struct write *write)
{
    if (object_is_terminating(write->stored) && rest_may_go(write->request, write->result))
        return finish_deletion(write->request, write->result, write->stored);
    return rest_save(write->request, write->result, write->stored, 200);
}

bool rest_change(struct request *request, tree *object, struct object *stored, tree *old)
{
    static const struct write_steps steps = {prepare_change, rest_commit_change,
                                             .rests_on_stored = true};
    const char *uid = tree_string(object, "metadata.uid"),
               *old_uid = tree_string(old, "metadata.uid");
    if (*uid && !string_equal(uid, old_uid) && request->verb == VERB_UPDATE)
        return rest_precondition_failed(request, request->name, "UID", uid, old_uid);
    /* What comes from a tape may lack defaults, which must not count as changes. */
    rule_complete *complete = stored->is_verbatim ? rules_of(request).complete : NULL;
    if (complete && !*request->endpoint->subresource)
        complete(request, old);
    return note_managers(request, object, old) &&
           write_begin(request, &steps, OPERATION_UPDATE, stored, object, old);
}

bool rest_update(struct request *request)
{
    AUTO_TREE *object = rest_read_body(request);
    if (!object || !rest_settle_identity(request, object))
        return false;
    struct object *stored = request_object(request);
    if (stored) {
        AUTO_TREE *old = rest_fetch(request, stored);
        return old && rest_change(request, object, stored, old);
    }
    const char *uid = tree_string(object, "metadata.uid");
    if (!(rules_of(request).flags & CREATES_ON_UPDATE) || *request->endpoint->subresource)
        return status_not_found(request);
    return *uid ? rest_precondition_failed(request, request->name, "UID", uid, "")
                : rest_add(request, object);
}
