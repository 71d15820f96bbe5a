/* The verb PATCH, in its four types. */
#include "fakeapi/codec/patch.h"
#include "fakeapi/codec/normalise.h"
#include "fakeapi/managedfields/managers.h"
#include "fakeapi/resources/rules.h"
#include "fakeapi/verbs/rest.h"

enum { MOST_OPERATIONS = 10000 };

/* A new tree, or NULL. */
static tree *patched_copy(struct request *request, tree *old)
{
    AUTO_TREE *patch = tree_parse_compact(buffer_text(&request->body));
    bool is_json_patch = request->patch_type == PATCH_JSON;
    if (is_json_patch ? !tree_is_array(patch) : !tree_is_object(patch)) {
        status_bad_request(request, "error decoding patch: it must be a JSON %s",
                           is_json_patch ? "array" : "object");
        return NULL;
    }
    if (is_json_patch && tree_length(patch) > MOST_OPERATIONS) {
        status_fail(request, 413, "RequestEntityTooLarge",
                    "a JSON patch may have at most %d operations", MOST_OPERATIONS);
        return NULL;
    }
    if (request->patch_type == PATCH_MERGE)
        return tree_merge_patch(tree_copy(old), patch);
    tree *patched = tree_copy(old);
    struct error error;
    if (is_json_patch ? patch_json(&patched, patch, &error)
                      : patch_strategic(request->endpoint->type, patched, patch, &error))
        return patched ? patched : tree_new_object();
    tree_release(patched);
    status_fail(request, is_json_patch ? 422 : 500, is_json_patch ? "Invalid" : "", "%s",
                error.message);
    return NULL;
}

/* Only a JSON Patch can move a value down, to beyond the limit that every reader relies on. */
static bool check_depth(const struct request *request, tree *result, struct error *error)
{
    if (request->patch_type != PATCH_JSON)
        return true;
    AUTO_BUFFER printed = {0};
    tree_print(&printed, result);
    struct text json = buffer_text(&printed);
    return json_validate(&json, error);
}

/* A new reference to `result`, or NULL. */
static tree *read_result(struct request *request, tree *result, bool keeps_unknown)
{
    struct error error;
    if (check_depth(request, result, &error) && rest_fit(request, result, keeps_unknown, &error))
        return tree_retain(result);
    if (request->patch_type == PATCH_APPLY)
        status_fail(request, 500, "", "failed to create typed patch object: %s", error.message);
    else
        status_invalid(request, (struct status_details){"", "", ""}, FIELD_INVALID, "patch", "%s",
                       error.message);
    return NULL;
}

tree *rest_read_patched(struct request *request, tree *old, bool keeps_unknown)
{
    AUTO_TREE *patched = patched_copy(request, old);
    return patched ? read_result(request, patched, keeps_unknown) : NULL;
}

tree *rest_read_configuration(struct request *request)
{
    const struct resource *endpoint = request->endpoint;
    AUTO_TREE *configuration = tree_parse(buffer_text(&request->body));
    const char *version = tree_string(configuration, "apiVersion"),
               *kind = tree_string(configuration, "kind");
    if (!string_equal(version, endpoint->kind_api_version))
        status_bad_request(
            request,
            "Incorrect version specified in apply patch. Specified patch version: %s, expected: %s",
            version, endpoint->kind_api_version);
    else if (!string_equal(kind, endpoint->kind))
        status_bad_request(request, "invalid object type: %s, Kind=%s", version, kind);
    else if (tree_get(configuration, "metadata.managedFields"))
        status_bad_request(request, "metadata.managedFields must be nil");
    else
        return tree_retain(configuration);
    return NULL;
}

static tree *read_applied(struct request *request, tree *old, bool keeps_unknown)
{
    AUTO_TREE *configuration = rest_read_configuration(request);
    AUTO_TREE *merged = configuration ? managers_apply(request, old, configuration) : NULL;
    return merged ? read_result(request, merged, keeps_unknown) : NULL;
}

static bool apply_to_nothing(struct request *request)
{
    AUTO_TREE *object = read_applied(request, NULL, rest_keeps_unknown(request, NULL));
    if (!object || !rest_settle_identity(request, object))
        return false;
    const char *uid = tree_string(object, "metadata.uid");
    return *uid ? status_conflict(request, status_details_of(request, request->name),
                                  "uid mismatch: the provided object specified UID %s, and no "
                                  "existing object was found",
                                  uid)
                : rest_add(request, object);
}

bool rest_patch(struct request *request)
{
    struct object *stored = request_object(request);
    bool is_apply = request->patch_type == PATCH_APPLY;
    if (!stored)
        return is_apply && !*request->endpoint->subresource ? apply_to_nothing(request)
                                                            : status_not_found(request);
    AUTO_TREE *old = rest_fetch(request, stored);
    if (!old)
        return false;
    AUTO_TREE *object = (is_apply ? read_applied : rest_read_patched)(
        request, old, rest_keeps_unknown(request, stored));
    return object && rest_settle_identity(request, object) &&
           rest_change(request, object, stored, old);
}
