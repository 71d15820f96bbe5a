/* Create, update and patch. */
#include "common/kube/names.h"
#include "common/random.h"
#include "fakeapi/codec/normalise.h"
#include "fakeapi/fakeapi.h"
#include "fakeapi/rest/patch.h"
#include "fakeapi/rest/rules.h"

struct label rest_now(const struct request *request)
{
    return time_format(clock_wall(request->api->clock), 0);
}

bool rest_is_dry_run(const struct request *request)
{
    return *request_query(request, "dryRun") ||
           (string_equal(request->method, "DELETE") &&
            !json_is_empty(json_get(buffer_text(&request->body), "dryRun")));
}

/* A new tree of `json`, typed as the endpoint. */
static tree *read_typed(struct request *request, struct text json, bool keeps_unknown,
                        struct error *error)
{
    const char *validation = request_query(request, "fieldValidation");
    string_list *unknown = string_equal(validation, "Ignore") ? NULL : &request->unknown_fields;
    AUTO_BUFFER typed = {0};
    if (!normalise_object(request->view.schema, request->endpoint, json,
                          (struct normalise_options){keeps_unknown, unknown}, &typed, error))
        return NULL;
    if (unknown && unknown->count && string_equal(validation, "Strict")) {
        error_set(error, "strict decoding error: unknown field \"%s\"", unknown->items[0]);
        string_list_free(unknown);
        return NULL;
    }
    return tree_parse(buffer_text(&typed));
}

tree *rest_read_body(struct request *request)
{
    const struct resource *endpoint = request->endpoint;
    struct text body = buffer_text(&request->body), kind = json_get_word(body, "kind");
    struct text version = json_get_word(body, "apiVersion");
    bool may_omit = endpoint->type;
    struct error error;
    tree *object = NULL;
    if (!text_is(kind, endpoint->kind) && (kind.size || !may_omit))
        error_set(&error, "its kind is \"%.*s\"", TEXT_ARG(kind));
    else if (!text_is(version, endpoint->api_version) && (version.size || !may_omit))
        error_set(&error, "its apiVersion is \"%.*s\"", TEXT_ARG(version));
    else
        object = read_typed(request, body, false, &error);
    if (!object)
        status_bad_request(request, "%s in version \"%.*s\" cannot be handled as a %s: %s",
                           endpoint->kind, TEXT_ARG(name_version(text_of(endpoint->api_version))),
                           endpoint->kind, error.message);
    return object;
}

tree *rest_read_object(const struct request *request, const struct object *object)
{
    AUTO_BUFFER json = {0};
    AUTO_BUFFER typed = {0};
    struct error ignored;
    render_json(request->view.schema, request->resource, object, &json);
    /* Old and new must have the same defaults, or every field would seem to have changed. */
    bool is_typed =
        object->is_verbatim &&
        normalise_object(request->view.schema, request->resource, buffer_text(&json),
                         (struct normalise_options){.keeps_unknown = true}, &typed, &ignored);
    return tree_parse(buffer_text(is_typed ? &typed : &json));
}

static bool print_typed(const struct request *request, tree *object, bool keeps_unknown,
                        struct buffer *out, struct error *error)
{
    AUTO_BUFFER loose = {0};
    tree_print(&loose, object);
    return normalise_object(request->view.schema, request->resource, buffer_text(&loose),
                            (struct normalise_options){.keeps_unknown = keeps_unknown}, out, error);
}

static bool is_unchanged(const struct request *request, struct text json, const struct object *old)
{
    if (!old->is_verbatim && text_is(old->api_version, request->resource->api_version))
        return text_equal(json, old->json);
    AUTO_TREE *before = rest_read_object(request, old);
    AUTO_BUFFER printed = {0};
    tree_print(&printed, before);
    return text_equal(json, buffer_text(&printed));
}

bool rest_save(struct request *request, tree *changed, struct object *old, int code)
{
    bool is_verbatim = old && old->is_verbatim;
    AUTO_BUFFER json = {0};
    struct error error;
    /* Any value keeps the field's place; the store sets the real one. */
    tree_default(changed, "metadata.resourceVersion", json_object_new_string("0"));
    if (!print_typed(request, changed, is_verbatim, &json, &error))
        return status_bad_request(request, "%s", error.message);
    if (old && is_unchanged(request, buffer_text(&json), old))
        return answer_object(request, code, old);
    if (rest_is_dry_run(request)) {
        AUTO_OBJECT *draft =
            object_new(request->collection, buffer_text(&json), old ? old->revision : 0, false);
        return answer_object(request, code, draft);
    }
    struct object *stored = store_put(&request->api->store, request->collection, buffer_text(&json),
                                      is_verbatim, request->author);
    answer_object(request, code, stored);
    struct rules rules = rules_of(request);
    if (rules.follow_up)
        rules.follow_up(request, stored);
    return true;
}

static bool settle_identity(struct request *request, tree *object)
{
    const char *name = tree_string(object, "metadata.name");
    const char *namespace = tree_string(object, "metadata.namespace");
    if (*request->name && !string_equal(name, request->name))
        return status_bad_request(
            request, "the name of the object (%s) does not match the name on the URL (%s)", name,
            request->name);
    if (*namespace && *request->namespace && !string_equal(namespace, request->namespace))
        return status_bad_request(request, "the namespace of the provided object does not match "
                                           "the namespace sent on the request");
    tree_set(object, "metadata.namespace",
             *request->namespace ? json_object_new_string(request->namespace) : NULL);
    return true;
}

static void generate_name(struct request *request, tree *object)
{
    static const char letters[] = "bcdfghjklmnpqrstvwxz2456789";
    const char *stem = tree_string(object, "metadata.generateName");
    if (!*stem || *tree_string(object, "metadata.name"))
        return;
    for (bool is_taken = true; is_taken;) {
        AUTO_BUFFER name = {0};
        buffer_printf(&name, "%.58s", stem);
        for (int i = 0; i < 5; i++)
            buffer_put(&name, letters[random_next(&request->api->random) % (sizeof letters - 1)]);
        tree_set_string(object, "metadata.name", name.data);
        AUTO_FREE char *key = name_key(request->namespace, name.data);
        is_taken = store_get(request->collection, key);
    }
}

/* What only the server may set. */
static const char *const own_metadata[] = {
    "metadata.uid",        "metadata.creationTimestamp", "metadata.deletionTimestamp",
    "metadata.generation", "metadata.resourceVersion",   "metadata.deletionGracePeriodSeconds",
};

static bool create(struct request *request, tree *object)
{
    struct rules rules = rules_of(request);
    bool is_trusted = !request->stream;
    bool has_version = *tree_string(object, "metadata.resourceVersion");
    generate_name(request, object);
    AUTO_FREE char *name = string_copy(tree_string(object, "metadata.name"));
    AUTO_FREE char *key = name_key(request->namespace, name);
    if (!is_trusted) {
        ARRAY_EACH (path, own_metadata)
            tree_set(object, *path, NULL);
        if (request->resource->has_status && !(rules.flags & KEEPS_STATUS_ON_CREATE))
            tree_set(object, "status", NULL);
    }
    tree_default(object, "metadata.uid",
                 json_object_new_string(fakeapi_new_uid(request->api, text_of(key)).text));
    tree_default(object, "metadata.creationTimestamp",
                 json_object_new_string(rest_now(request).text));
    if (rules.flags & COUNTS_GENERATIONS)
        tree_default(object, "metadata.generation", json_object_new_int(1));
    if (!rules_check_namespace(request, name) || !rules_check_metadata(request, object) ||
        (rules.prepare && !rules.prepare(request, object, NULL)))
        return false;
    if (has_version && !is_trusted && request_is(request, "create"))
        return status_fail(request, 500, "",
                           "resourceVersion should not be set on objects to be created");
    if (store_get(request->collection, key))
        return status_exists(request, status_culprit(request, name));
    return rest_save(request, object, NULL, 201);
}

bool rest_create(struct request *request)
{
    AUTO_TREE *object = rest_read_body(request);
    return object && settle_identity(request, object) && create(request, object);
}

bool rest_precondition_failed(struct request *request, const char *name, const char *field,
                              const char *wanted, const char *actual)
{
    struct culprit culprit = status_culprit(request, name);
    return status_conflict(request, culprit,
                           "StorageError: invalid object, Code: 4, Key: /registry/%s/%s%s%s, "
                           "ResourceVersion: 0, AdditionalErrorMsg: Precondition failed: %s in "
                           "precondition: %s, %s in object meta: %s",
                           culprit.kind, request->namespace, *request->namespace ? "/" : "", name,
                           field, wanted, field, actual);
}

static bool check_preconditions(struct request *request, tree *object, tree *old)
{
    const char *uid = tree_string(object, "metadata.uid"),
               *old_uid = tree_string(old, "metadata.uid");
    const char *version = tree_string(object, "metadata.resourceVersion");
    struct culprit culprit = status_culprit(request, request->name);
    bool is_other = *uid && !string_equal(uid, old_uid);
    if (is_other && request_is(request, "update"))
        return rest_precondition_failed(request, request->name, "UID", uid, old_uid);
    if (!*version || string_equal(version, "0")) {
        if (rules_of(request).flags & NEEDS_VERSION_ON_UPDATE && request->stream)
            return status_invalid(request, culprit, FIELD_INVALID, "metadata.resourceVersion",
                                  "0: must be specified for an update");
    } else if (!string_equal(version, tree_string(old, "metadata.resourceVersion"))) {
        return status_conflict(request, culprit,
                               "the object has been modified; please apply your changes to the "
                               "latest version and try again");
    }
    return !is_other || status_invalid(request, rules_culprit(request, old), FIELD_INVALID,
                                       "metadata.uid", "\"%s\": field is immutable", uid);
}

/* A write to the status changes nothing else, and no other write changes the status. */
static tree *confine(const struct request *request, tree *object, tree *old)
{
    if (!string_equal(request->endpoint->subresource, "status")) {
        if (request->resource->has_status && request->stream)
            tree_adopt(object, "status", old);
        return json_object_get(object);
    }
    tree *confined = tree_copy(old);
    tree_adopt(confined, "status", object);
    if (request->resource->type) {
        tree_adopt(confined, "metadata.annotations", object);
        tree_adopt(confined, "metadata.labels", object);
        tree_adopt(confined, "metadata.finalizers", object);
    }
    return confined;
}

static bool check_finalizers(struct request *request, tree *object, tree *old)
{
    if (!*tree_string(old, "metadata.deletionTimestamp"))
        return true;
    TREE_ELEMENTS (finalizer, tree_get(object, "metadata.finalizers"))
        if (!tree_find(tree_get(old, "metadata.finalizers"), "", tree_string(finalizer, "")))
            return status_invalid(request, rules_culprit(request, old), FIELD_FORBIDDEN,
                                  "metadata.finalizers",
                                  "no new finalizers can be added if the object is being deleted, "
                                  "found new finalizers []string{\"%s\"}",
                                  tree_string(finalizer, ""));
    return true;
}

/* Whether `a` has something outside its metadata and status that `b` has not. */
static bool has_other_content(const struct request *request, tree *a, tree *b)
{
    TREE_MEMBERS (key, value, a) {
        bool is_status = request->resource->has_status && string_equal(key, "status");
        if (!is_status && !string_equal(key, "metadata") &&
            !json_object_equal(value, tree_member(b, key)))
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
    if (!rest_is_dry_run(request))
        store_remove(&request->api->store, stored, NO_TEXT, request->author);
    return answer_object(request, 200, last);
}

static bool update(struct request *request, tree *incoming, struct object *stored, tree *old)
{
    struct rules rules = rules_of(request);
    if (!check_preconditions(request, incoming, old))
        return false;
    AUTO_TREE *object = confine(request, incoming, old);
    ARRAY_EACH (path, own_metadata)
        tree_adopt(object, *path, old);
    if (!tree_get(object, "metadata.managedFields"))
        tree_adopt(object, "metadata.managedFields", old);
    if (!rules_check_metadata(request, object) || !check_finalizers(request, object, old) ||
        (rules.prepare && !rules.prepare(request, object, old)))
        return false;
    if (rules.flags & COUNTS_GENERATIONS &&
        (has_other_content(request, object, old) || has_other_content(request, old, object)))
        tree_set_integer(object, "metadata.generation",
                         MIN(tree_integer(old, "metadata.generation", 0), INT64_MAX - 1) + 1);
    if (object_is_terminating(stored) && rest_may_go(request, object))
        return finish_deletion(request, object, stored);
    return rest_save(request, object, stored, 200);
}

bool rest_update(struct request *request)
{
    AUTO_TREE *object = rest_read_body(request);
    if (!object || !settle_identity(request, object))
        return false;
    struct object *stored = request_object(request);
    if (stored) {
        AUTO_TREE *old = rest_read_object(request, stored);
        return update(request, object, stored, old);
    }
    const char *uid = tree_string(object, "metadata.uid");
    if (!(rules_of(request).flags & CREATES_ON_UPDATE) || *request->endpoint->subresource)
        return status_not_found(request);
    return *uid ? rest_precondition_failed(request, request->name, "UID", uid, "")
                : create(request, object);
}

/* A new tree, or NULL. */
static tree *apply_patch(struct request *request, tree *old)
{
    AUTO_TREE *patch = tree_parse(buffer_text(&request->body));
    bool is_json_patch = request->patch_type == PATCH_JSON;
    if (is_json_patch ? !tree_is_array(patch) : !tree_is_object(patch)) {
        status_bad_request(request, "error decoding patch: it must be a JSON %s",
                           is_json_patch ? "array" : "object");
        return NULL;
    }
    if (request->patch_type == PATCH_MERGE)
        return tree_merge_patch(tree_copy(old), patch);
    tree *patched = tree_copy(old);
    struct error error;
    if (is_json_patch ? patch_json(&patched, patch, &error)
                      : patch_strategic(request->resource->type, patched, patch, &error))
        return patched ? patched : json_object_new_object();
    json_object_put(patched);
    status_fail(request, is_json_patch ? 422 : 500, is_json_patch ? "Invalid" : "", "%s",
                error.message);
    return NULL;
}

bool rest_patch(struct request *request)
{
    struct object *stored = request_object(request);
    if (!stored)
        return status_not_found(request);
    AUTO_TREE *old = rest_read_object(request, stored);
    AUTO_TREE *patched = apply_patch(request, old);
    if (!patched)
        return false;
    AUTO_BUFFER printed = {0};
    tree_print(&printed, patched);
    struct text json = buffer_text(&printed);
    struct error error;
    AUTO_TREE *object = json_validate(&json, &error)
                            ? read_typed(request, json, stored->is_verbatim, &error)
                            : NULL;
    if (!object)
        return status_invalid(request, (struct culprit){"", "", ""}, FIELD_INVALID, "patch", "%s",
                              error.message);
    return settle_identity(request, object) && update(request, object, stored, old);
}
