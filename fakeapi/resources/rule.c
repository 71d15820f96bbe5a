#include "fakeapi/resources/rule.h"

#include "fakeapi/request/state.h"

struct status_details rules_details(const struct request *request, tree *object)
{
    const struct resource *resource = request->resource;
    return (struct status_details){resource->group, resource->kind,
                                   tree_string(object, "metadata.name")};
}

void rules_default_spec(const struct request *request, tree *object, tree *taken)
{
    AUTO_TREE *defaults = taken;
    const struct type *spec = type_field(request->resource->type, TEXT("spec"))->type;
    TREE_MEMBERS (key, value, defaults)
        if (type_field(spec, text_of(key)))
            tree_default(tree_get(object, "spec"), key, tree_retain(value));
}

void rules_set_entry(tree *object, const char *path, const char *key, const char *value)
{
    tree_default(object, path, tree_new_object());
    tree_put(tree_get(object, path), key, tree_new_string(value));
}

void rules_default_entry(tree *object, const char *path, const char *key, const char *value)
{
    if (!tree_member(tree_get(object, path), key))
        rules_set_entry(object, path, key, value);
}

bool rules_sent_empty(const struct request *request, const char *path)
{
    struct text value = json_get(buffer_text(&request->body), path);
    return json_kind(value) > JSON_NULL && json_is_empty(value);
}

void rules_complete_pod_spec(const struct request *request, tree *spec)
{
    enum { DROPS_RESTART_POLICIES = 34 }; /* it has ContainerRestartRules, turned off */
    if (!spec)
        return;
    tree_set(spec, "serviceAccount", tree_copy(tree_get(spec, "serviceAccountName")));
    /* Its source may have been one that this release does not know. */
    TREE_ELEMENTS (volume, tree_get(spec, "volumes"))
        if (tree_get(volume, "name") && tree_member_count(volume) == 1)
            tree_set(volume, "emptyDir", tree_new_object());
    const struct object *stored = *request->name ? request_object(request) : NULL;
    if (request->api->catalog.minor == DROPS_RESTART_POLICIES && !request->is_internal &&
        !(stored && stored->is_verbatim))
        TREE_ELEMENTS (container, tree_get(spec, "initContainers"))
            if (!tree_is_among(container, "restartPolicy", "Always"))
                tree_set(container, "restartPolicy", NULL);
}

bool rules_is_status(const struct request *request)
{
    return string_equal(request->endpoint->subresource, "status");
}
