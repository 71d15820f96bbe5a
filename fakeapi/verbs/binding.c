/* The binding of a pod to a node. */
#include "fakeapi/request/state.h"
#include "fakeapi/resources/pods.h"
#include "fakeapi/verbs/rest.h"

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
    struct status_details details = {"", "pods/binding", name};
    if (*tree_string(pod, "metadata.deletionTimestamp"))
        return status_conflict(request, details,
                               "pod %s is being deleted, cannot be assigned to a host", name);
    const char *node = tree_string(pod, "spec.nodeName");
    if (*node)
        return status_conflict(request, details, "pod %s is already assigned to node \"%s\"", name,
                               node);
    if (!tree_length(tree_get(pod, "spec.schedulingGates")))
        return true;
    return status_conflict(request, details, "pod %s has non-empty .spec.schedulingGates", name);
}

static void merge_into(tree *pod, const char *path, tree *patch)
{
    tree_set(pod, path, tree_merge_patch(tree_retain(tree_get(pod, path)), patch));
}

enum {
    CLEARS_NOMINATION_SINCE = 35, /* ClearingNominatedNodeNameAfterBinding */
    COPIES_TOPOLOGY_SINCE = 35,   /* PodTopologyLabelsAdmission */
};

static void copy_topology(const struct request *request, tree *pod, const char *name)
{
    static const char *const keys[] = {"topology.kubernetes.io/zone",
                                       "topology.kubernetes.io/region"};
    const struct object *node = store_find(&request->api->store, "nodes", name);
    ARRAY_EACH (key, keys) {
        struct text value = node ? json_member(node->labels, text_of(*key)) : NO_TEXT;
        if (!value.size)
            continue;
        AUTO_TREE *added = tree_format("{%s:%.*s}", *key, TEXT_ARG(value));
        merge_into(pod, "metadata.labels", added);
    }
}

static void assign(const struct request *request, tree *pod, tree *binding)
{
    pod_set_condition(pod, fakeapi_now(request->api).text,
                      tree_parse_compact(TEXT("{\"type\":\"PodScheduled\",\"status\":\"True\"}")));
    tree_set(pod, "spec.nodeName", tree_copy(tree_get(binding, "target.name")));
    int minor = request->api->catalog.minor;
    if (minor >= CLEARS_NOMINATION_SINCE)
        tree_set(pod, "status.nominatedNodeName", NULL);
    if (minor >= COPIES_TOPOLOGY_SINCE)
        copy_topology(request, pod, tree_string(binding, "target.name"));
    tree *annotations = tree_get(binding, "metadata.annotations");
    if (annotations)
        merge_into(pod, "metadata.annotations", annotations);
}

static bool check_binding(struct write *write)
{
    struct request *request = write->request;
    tree *binding = write->admission.object;
    if (*request->name && !string_equal(tree_string(binding, "metadata.name"), request->name))
        return status_bad_request(request, "name in URL does not match name in Binding object");
    if (!*tree_string(binding, "target.name"))
        return status_fail(request, 500, "", "target.name: Required value");
    return true;
}

static bool commit_binding(struct write *write)
{
    struct request *request = write->request;
    tree *binding = write->admission.object;
    const char *name = tree_string(binding, "metadata.name");
    request_aim_at_pod(request, name);
    struct object *stored = request_object(request);
    if (!stored)
        return status_not_found(request);
    AUTO_TREE *pod = rest_read_object(request, stored);
    if (!check_bindable(request, binding, pod, name))
        return false;
    assign(request, pod, binding);
    return rest_save(request, pod, stored, 201) && status_success(request, 201, NULL);
}

bool rest_bind(struct request *request)
{
    static const struct write_steps steps = {.prepare = check_binding, .commit = commit_binding};
    return rest_submit(request, &steps);
}
