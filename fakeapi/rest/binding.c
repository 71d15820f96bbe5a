/* The binding of a pod to a node. */
#include "fakeapi/fakeapi.h"
#include "fakeapi/kinds/rules.h"

static bool check_bindable(struct request *request, tree *binding, tree *pod, const char *name)
{
    static const struct {
        const char *path, *field;
    } conditions[] = {{"metadata.uid", "UID"}, {"metadata.resourceVersion", "ResourceVersion"}};
    ARRAY_EACH (condition, conditions) {
        const char *wanted = tree_string(binding, condition->path);
        const char *actual = tree_string(pod, condition->path);
        /* Older servers bind whichever pod has the name. */
        if (*wanted && !string_equal(wanted, actual) && request->api->catalog.minor >= 23)
            return rest_precondition_failed(request, name, condition->field, wanted, actual);
    }
    struct culprit culprit = {"", "pods/binding", name};
    if (*tree_string(pod, "metadata.deletionTimestamp"))
        return status_conflict(request, culprit,
                               "pod %s is being deleted, cannot be assigned to a host", name);
    if (*tree_string(pod, "spec.nodeName"))
        return status_conflict(request, culprit, "pod %s is already assigned to node \"%s\"", name,
                               tree_string(pod, "spec.nodeName"));
    return !tree_length(tree_get(pod, "spec.schedulingGates")) ||
           status_conflict(request, culprit, "pod %s has non-empty .spec.schedulingGates", name);
}

bool rest_bind(struct request *request)
{
    AUTO_TREE *binding = rest_read_body(request);
    if (!binding)
        return false;
    const char *name = tree_string(binding, "metadata.name");
    if (*request->name && !string_equal(name, request->name))
        return status_bad_request(request, "name in URL does not match name in Binding object");
    if (!*tree_string(binding, "target.name"))
        return status_fail(request, 500, "", "target.name: Required value");
    /* The old resource "bindings" is the same thing by another path. */
    string_replace(&request->name, string_copy(name));
    request->resource = catalog_find(&request->api->catalog, TEXT("v1"), TEXT("pods"));
    request->endpoint = catalog_find(&request->api->catalog, TEXT("v1"), TEXT("pods/binding"));
    request->collection = store_collection(&request->api->store, "pods");
    struct object *stored = request_object(request);
    if (!stored)
        return status_not_found(request);
    AUTO_TREE *pod = rest_read_object(request, stored);
    if (!check_bindable(request, binding, pod, name))
        return false;
    tree_set(pod, "spec.nodeName", tree_copy(tree_get(binding, "target.name")));
    tree *annotations = tree_get(binding, "metadata.annotations");
    if (annotations)
        tree_set(pod, "metadata.annotations",
                 tree_merge_patch(tree_copy(tree_get(pod, "metadata.annotations")), annotations));
    pod_set_condition(pod, rest_now(request).text,
                      tree_format("{'type':'PodScheduled','status':'True'}"));
    return rest_save(request, pod, stored, 201) && status_success(request, 201, NULL);
}
