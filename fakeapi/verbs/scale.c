/* The subresource "scale": a view of its parent's replicas, through which they can be set. */
#include "fakeapi/managedfields/managers.h"
#include "fakeapi/resources/rules.h"
#include "fakeapi/verbs/rest.h"

static void write_selector(const struct request *request, tree *parent, struct buffer *out)
{
    tree *given = tree_get(
        parent, resource_scale_path(request->resource, "labelSelectorPath", "spec.selector"));
    AUTO_BUFFER json = {0};
    tree_print(&json, given);
    SCOPED(selector_free) selector requirements = {0};
    (*request->resource->group ? selector_read_object : selector_read_map)(buffer_text(&json),
                                                                           &requirements);
    selector_write(out, &requirements);
    buffer_add(out, tree_string(given, ""));
}

/* New. */
static tree *scale_of(const struct request *request, tree *parent)
{
    static const char *const shown[] = {"name", "namespace", "uid", "resourceVersion",
                                        "creationTimestamp"};
    tree *scale =
        tree_format("{'kind':'Scale','apiVersion':%s}", request->endpoint->kind_api_version);
    ARRAY_EACH (key, shown)
        tree_adopt(scale, AT("metadata.%s", *key), parent);
    tree_set_integer(scale, "spec.replicas", resource_replicas(request->resource, parent));
    const char *current =
        resource_scale_path(request->resource, "statusReplicasPath", "status.replicas");
    tree_set_integer(scale, "status.replicas", (int32_t)tree_integer(parent, current, 0));
    AUTO_BUFFER selection = {0};
    write_selector(request, parent, &selection);
    bool is_older_form = !string_equal(request->endpoint->kind_api_version, "autoscaling/v1");
    tree_set_string(scale, is_older_form ? "status.targetSelector" : "status.selector",
                    buffer_string(&selection));
    return scale;
}

/* The Scale that the request asks for: new, or NULL. */
static tree *read_scale(struct request *request, tree *old)
{
    if (request->verb != VERB_PATCH)
        return rest_read_body(request);
    if (request->patch_type != PATCH_APPLY)
        return rest_read_patched(request, old, false);
    AUTO_TREE *configuration = rest_read_configuration(request);
    return configuration ? tree_merge_patch(tree_copy(old), configuration) : NULL;
}

/* The parent with those replicas: new, or NULL. It may wait. */
static tree *scaled(struct request *request, tree *parent, tree *scale)
{
    int64_t replicas = tree_integer(scale, "spec.replicas", 0);
    if (replicas < 0) {
        status_invalid(request, (struct status_details){"autoscaling", "Scale", request->name},
                       FIELD_INVALID, "spec.replicas", "%lld: must be greater than or equal to 0",
                       (long long)replicas);
        return NULL;
    }
    bool is_apply = request->verb == VERB_PATCH && request->patch_type == PATCH_APPLY;
    AUTO_TREE *changed = is_apply ? tree_new_object() : tree_copy(parent);
    if (!is_apply || json_get(buffer_text(&request->body), "spec.replicas").size ||
        replicas != resource_replicas(request->resource, parent))
        tree_set_integer(changed, resource_replicas_path(request->resource), replicas);
    tree_adopt(changed, "metadata.resourceVersion", scale);
    if (is_apply)
        return managers_apply(request, parent, changed);
    return managers_note_update(request, changed, parent) ? tree_retain(changed) : NULL;
}

static bool prepare_scale(struct write *write)
{
    AUTO_TREE *changed = scaled(write->request, write->parent, write->admission.object);
    if (!changed || !rest_prepare_change(write, changed, write->parent))
        return false;
    tree_release(write->admission.object);
    write->admission.object = scale_of(write->request, write->result);
    return true;
}

static bool commit_scale(struct write *write)
{
    struct request *request = write->request;
    if (!rest_commit_change(write))
        return false;
    tree *scale = write->admission.object;
    tree_set(scale, "metadata.resourceVersion",
             tree_parse(json_get(request->answer.object->metadata, "resourceVersion")));
    return rest_answer_with(request, 200, scale);
}

bool rest_scale(struct request *request)
{
    static const struct write_steps steps = {prepare_scale, commit_scale, .rests_on_stored = true};
    struct object *stored = request_object(request);
    if (!stored)
        return status_not_found(request);
    AUTO_TREE *parent = rest_fetch(request, stored);
    if (!parent)
        return false;
    AUTO_TREE *old = scale_of(request, parent);
    const char *path = resource_replicas_path(request->resource);
    if (!request_is_write(request) && !request->resource->type && !tree_get(parent, path))
        return status_fail(
            request, 500, "InternalError",
            "Internal error occurred: the spec replicas field \".%s\" does not exist", path);
    if (!request_is_write(request))
        return rest_answer_with(request, 200, old);
    AUTO_TREE *wanted = read_scale(request, old);
    if (!wanted || !rest_settle_identity(request, wanted))
        return false;
    write_of(request)->parent = tree_retain(parent);
    return write_begin(request, &steps, OPERATION_UPDATE, stored, wanted, old);
}
