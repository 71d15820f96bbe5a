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
    tree *scale = json_object_new_object();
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
static tree *read_scale(struct request *request, tree *parent)
{
    if (request->verb != VERB_PATCH)
        return rest_read_body(request);
    if (request->patch_type == PATCH_APPLY)
        return rest_read_configuration(request);
    AUTO_TREE *scale = scale_of(request, parent);
    return rest_read_patched(request, scale, false);
}

/* The parent with those replicas: new, or NULL. */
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
    AUTO_TREE *changed = is_apply ? json_object_new_object() : tree_copy(parent);
    if (!is_apply || tree_get(scale, "spec.replicas"))
        tree_set_integer(changed, resource_replicas_path(request->resource), replicas);
    tree_adopt(changed, "metadata.resourceVersion", scale);
    return is_apply ? managers_apply(request, parent, changed) : json_object_get(changed);
}

bool rest_scale(struct request *request)
{
    struct object *stored = request_object(request);
    if (!stored)
        return status_not_found(request);
    AUTO_TREE *parent = rest_read_object(request, stored);
    if (request_is_write(request)) {
        AUTO_TREE *wanted = read_scale(request, parent);
        AUTO_TREE *changed = wanted && rest_settle_identity(request, wanted)
                                 ? scaled(request, parent, wanted)
                                 : NULL;
        if (!changed || !rest_change(request, changed, stored, parent))
            return false;
        json_object_put(parent);
        parent = rest_read_object(request, request->answer.object);
    }
    AUTO_TREE *scale = scale_of(request, parent);
    return rest_answer_with(request, 200, scale);
}
