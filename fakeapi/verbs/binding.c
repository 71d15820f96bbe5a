/* The binding of a pod to a node. */
#include "fakeapi/request/state.h"
#include "fakeapi/resources/pods.h"
#include "fakeapi/verbs/rest.h"

static bool check_bindable(struct request *request, tree *binding, struct text pod,
                           const char *name)
{
    static const struct {
        const char *path, *field;
    } conditions[] = {{"metadata.uid", "UID"}, {"metadata.resourceVersion", "ResourceVersion"}};
    ARRAY_EACH (condition, conditions) {
        const char *wanted = tree_string(binding, condition->path);
        AUTO_FREE char *actual = json_get_string(pod, condition->path);
        /* Older servers bind whichever pod has the name. */
        if (*wanted && !string_equal(wanted, actual) && request->api->catalog.minor >= 23)
            return rest_precondition_failed(request, name, condition->field, wanted, actual);
    }
    struct status_details details = {"", "pods/binding", name};
    if (json_get_word(pod, "metadata.deletionTimestamp").size)
        return status_conflict(request, details,
                               "pod %s is being deleted, cannot be assigned to a host", name);
    struct text spec = json_get(pod, "spec");
    AUTO_FREE char *node = json_get_string(spec, "nodeName");
    if (*node)
        return status_conflict(request, details, "pod %s is already assigned to node \"%s\"", name,
                               node);
    if (json_is_empty(json_get(spec, "schedulingGates")))
        return true;
    return status_conflict(request, details, "pod %s has non-empty .spec.schedulingGates", name);
}

static void put(struct buffer *pod, const char *path, tree *value)
{
    AUTO_BUFFER json = {0};
    tree_print(&json, value);
    json_edit(pod, path, buffer_text(&json));
}

enum {
    CLEARS_NOMINATION_SINCE = 35, /* ClearingNominatedNodeNameAfterBinding */
    COPIES_TOPOLOGY_SINCE = 35,   /* PodTopologyLabelsAdmission */
};

static void copy_topology(const struct request *request, struct buffer *pod, const char *name)
{
    static const char *const keys[] = {"topology.kubernetes.io/zone",
                                       "topology.kubernetes.io/region"};
    const struct object *node = store_find(&request->api->store, "nodes", name);
    ARRAY_EACH (key, keys) {
        struct text value = node ? json_member(node->labels, text_of(*key)) : NO_TEXT;
        if (!value.size)
            continue;
        AUTO_TREE *added = tree_format("{%s:%.*s}", *key, TEXT_ARG(value));
        AUTO_TREE *labels =
            tree_merge_patch(tree_parse(json_get(buffer_text(pod), "metadata.labels")), added);
        put(pod, "metadata.labels", labels);
    }
}

/* Only the parts that change become trees: a tree of the whole pod would double a bind's cost. */
static void assign(const struct request *request, struct buffer *pod, tree *binding)
{
    AUTO_TREE *part = tree_new_object();
    tree_set(part, "status.conditions",
             tree_parse(json_get(buffer_text(pod), "status.conditions")));
    pod_set_condition(part, fakeapi_now(request->api).text,
                      tree_format("{'type':'PodScheduled','status':'True'}"));
    put(pod, "status.conditions", tree_get(part, "status.conditions"));
    put(pod, "spec.nodeName", tree_get(binding, "target.name"));
    int minor = request->api->catalog.minor;
    if (minor >= CLEARS_NOMINATION_SINCE)
        json_edit(pod, "status.nominatedNodeName", TEXT("\"\""));
    if (minor >= COPIES_TOPOLOGY_SINCE)
        copy_topology(request, pod, tree_string(binding, "target.name"));
    tree *annotations = tree_get(binding, "metadata.annotations");
    if (annotations) {
        AUTO_TREE *merged = tree_merge_patch(
            tree_parse(json_get(buffer_text(pod), "metadata.annotations")), annotations);
        put(pod, "metadata.annotations", merged);
    }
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
    AUTO_BUFFER pod = {0};
    rest_print_object(request, stored, &pod);
    if (!check_bindable(request, binding, buffer_text(&pod), name))
        return false;
    assign(request, &pod, binding);
    return rest_save_json(request, buffer_text(&pod), stored, 201) &&
           status_success(request, 201, NULL);
}

bool rest_bind(struct request *request)
{
    static const struct write_steps steps = {.prepare = check_binding, .commit = commit_binding};
    return rest_submit(request, &steps);
}
