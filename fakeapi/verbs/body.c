/* Reads what a write brings: its options, and its body as a tree of the right type. */
#include "common/json/repeats.h"
#include "common/kube/names.h"
#include "fakeapi/codec/custom.h"
#include "fakeapi/codec/normalise.h"
#include "fakeapi/codec/unknown.h"
#include "fakeapi/request/loss.h"
#include "fakeapi/request/state.h"
#include "fakeapi/resources/rules.h"
#include "fakeapi/verbs/rest.h"
#include "fakeapi/webhooks/conversion.h"

bool rest_check_options(struct request *request)
{
    enum { LONGEST_MANAGER = 128 };
    struct validator self = {.request = request};
    bool is_patch = request->verb == VERB_PATCH,
         is_apply = is_patch && request->patch_type == PATCH_APPLY;
    const char *dry_run = request_query(request, "dryRun"),
               *manager = request_query(request, "fieldManager");
    const char *validation = request_query(request, "fieldValidation");
    if (*dry_run && !string_equal(dry_run, "All"))
        field_error(&self, FIELD_UNSUPPORTED, "dryRun", "[\"%s\"]: supported values: \"All\"",
                    dry_run);
    if (*validation && !text_in_list(text_of(validation), "Ignore,Strict,Warn"))
        field_error(&self, FIELD_UNSUPPORTED, "fieldValidation",
                    "\"%s\": supported values: \"\", \"Ignore\", \"Strict\", \"Warn\"", validation);
    if (strlen(manager) > LONGEST_MANAGER)
        field_error(&self, FIELD_TOO_LONG, "fieldManager", "may not be more than %d bytes",
                    LONGEST_MANAGER);
    if (is_apply && !*manager)
        field_error(&self, FIELD_REQUIRED, "fieldManager", "is required for apply patch");
    if (is_patch && !is_apply && *request_query(request, "force"))
        field_error(&self, FIELD_FORBIDDEN, "force", "may not be specified for non-apply patch");
    const char *kind = is_patch                       ? "PatchOptions"
                       : request->verb == VERB_CREATE ? "CreateOptions"
                       : request->verb == VERB_UPDATE ? "UpdateOptions"
                                                      : "DeleteOptions";
    return validator_conclude(&self, (struct status_details){"meta.k8s.io", kind, ""});
}

/* Unknown and repeated fields pass in silence, are warned of, or are refused. */
static bool validate_fields(struct request *request, bool may_repeat, struct error *error)
{
    const char *validation = request_query(request, "fieldValidation");
    if (string_equal(validation, "Ignore") || request->is_internal)
        return true;
    SCOPED(string_list_free) string_list complaints = {0};
    AUTO_BUFFER words = {0};
    if (may_repeat)
        json_list_repeats(buffer_text(&request->body), &complaints);
    VECTOR_EACH (path, &complaints)
        string_replace(path, string_format("duplicate field \"%s\"", *path));
    VECTOR_EACH (path, &request->unknown_fields)
        VECTOR_PUSH(&complaints, string_format("unknown field \"%s\"", *path));
    bool is_strict = string_equal(validation, "Strict") && !request->is_body_protobuf;
    VECTOR_EACH (complaint, &complaints) {
        buffer_separate(&words, ", ");
        buffer_add(&words, *complaint);
        if (!is_strict)
            request_warn(request, "%s", *complaint);
    }
    if (!is_strict || !words.size)
        return true;
    return fail(error, "strict decoding error: %s", words.data);
}

bool rest_keeps_unknown(const struct request *request, const struct object *stored)
{
    if (stored && stored->is_verbatim)
        return true;
    return request->api->catalog.is_behind && request->endpoint->type && !request->is_internal;
}

bool rest_fit(struct request *request, tree *object, bool keeps_unknown, struct error *error)
{
    struct normalise_options options = {keeps_unknown, .unknown = &request->unknown_fields};
    if (!normalise_tree(request->view.schema, request->endpoint, object, options, error))
        return false;
    /* The tree of a patch's result tells nothing of the patch. */
    bool may_repeat = request->verb == VERB_PATCH || tree_had_repeats(object);
    struct rules rules = rules_of(request);
    if (!request->endpoint->type)
        custom_conform(request->resource, object, keeps_unknown ? NULL : options.unknown);
    else if (rules.complete && request->endpoint->type == request->resource->type)
        rules.complete(request, object);
    return validate_fields(request, may_repeat, error);
}

/* A tape's object may have members that the release does not. */
static bool has_unknown_fields(const struct request *request, const struct object *stored)
{
    AUTO_BUFFER json = {0};
    SCOPED(string_list_free) string_list unknown = {0};
    struct error ignored;
    render_json(request->view.schema, request->resource, stored, &json);
    AUTO_TREE *object = tree_parse_compact(buffer_text(&json));
    normalise_tree(request->view.schema, request->resource, object,
                   (struct normalise_options){.unknown = &unknown}, &ignored);
    return unknown.count;
}

/* An update in protobuf cannot say what becomes of the fields that have no number. They stay. */
static void restore_unknown(struct request *request, const struct object *stored, string_list *kept)
{
    AUTO_TREE *old = rest_read_object(request, stored);
    AUTO_TREE *body = tree_parse(buffer_text(&request->body));
    unknown_carry(request->resource->type, old, body, kept);
    buffer_truncate(&request->body, 0);
    tree_print(&request->body, body);
}

/* Returns whether the body's unknown fields are to be kept. A client's are dropped as mistakes,
 * unless the tables are known to be behind the release, or the object that the body replaces. */
static bool settle_unknown(struct request *request)
{
    bool replaces = request->verb == VERB_UPDATE && request->resource->type &&
                    request->endpoint->type == request->resource->type;
    const struct object *stored = replaces || request->is_internal ? request_object(request) : NULL;
    bool is_newer = stored && stored->is_verbatim &&
                    (request->is_internal || has_unknown_fields(request, stored));
    SCOPED(string_list_free) string_list kept = {0};
    if (is_newer && request->is_body_protobuf)
        restore_unknown(request, stored, &kept);
    loss_note_written(request, &kept);
    return is_newer || rest_keeps_unknown(request, NULL);
}

tree *rest_read_body(struct request *request)
{
    const struct resource *endpoint = request->endpoint;
    bool keeps_unknown = settle_unknown(request);
    AUTO_TREE *object = tree_parse_compact(buffer_text(&request->body));
    struct text kind = text_of(tree_string(object, "kind"));
    struct text version = text_of(tree_string(object, "apiVersion"));
    bool may_omit = endpoint->type;
    /* An eviction is the same in both its versions, and clients send either. */
    bool has_version = text_is(version, endpoint->kind_api_version) ||
                       (text_is(kind, "Eviction") && text_starts(version, "policy/"));
    struct error error;
    if (!text_is(kind, endpoint->kind) && (kind.size || !may_omit))
        error_set(&error, "its kind is \"%.*s\"", TEXT_ARG(kind));
    else if (!has_version && (version.size || !may_omit))
        error_set(&error, "its apiVersion is \"%.*s\"", TEXT_ARG(version));
    else if (rest_fit(request, object, keeps_unknown, &error))
        return tree_retain(object);
    status_bad_request(request, "%s in version \"%.*s\" cannot be handled as a %s: %s",
                       endpoint->kind, TEXT_ARG(name_version(text_of(endpoint->kind_api_version))),
                       endpoint->kind, error.message);
    return NULL;
}

tree *rest_read_object(const struct request *request, const struct object *object)
{
    const struct resource *resource = request->resource;
    bool is_as_stored = render_is_as_stored(resource, object);
    AUTO_BUFFER converted = {0};
    if (!is_as_stored)
        render_json(request->view.schema, resource, object, &converted);
    struct text json = is_as_stored ? object->json : buffer_text(&converted);
    tree *read = tree_parse_compact(json);
    struct error ignored;
    /* Old and new must have the same defaults, or every field would seem to have changed. */
    if (is_as_stored && !object->is_verbatim) {
        normalise_vouch(resource, read);
    } else if (object->is_verbatim &&
               !normalise_tree(request->view.schema, resource, read,
                               (struct normalise_options){.keeps_unknown = true}, &ignored)) {
        tree_release(read);
        read = tree_parse_compact(json);
    }
    custom_conform(resource, read, NULL);
    return read;
}

tree *rest_fetch(struct request *request, const struct object *stored)
{
    const char *version = request->resource->api_version;
    if (!request->is_converted || text_is(stored->api_version, version))
        return rest_read_object(request, stored);
    AUTO_BUFFER json = {0};
    return conversion_of_json(request, stored->json, version, &json)
               ? tree_parse(buffer_text(&json))
               : NULL;
}

bool rest_answer_with(struct request *request, int code, tree *document)
{
    struct error ignored;
    answer_reset(request, code);
    request->answer.type = request->endpoint->type;
    struct normalise_options options = {.keeps_unknown = rest_keeps_unknown(request, NULL)};
    return normalise_print(request->view.schema, request->endpoint, document, options,
                           &request->answer.document, &ignored);
}
