#include "fakeapi/resources/pods.h"

#include "common/kube/pod.h"
#include "fakeapi/request/state.h"
#include "fakeapi/validation/amounts.h"
#include "fakeapi/validation/pod_spec.h"

const char *const lasting_containers[2] = {"spec.containers", "spec.initContainers"};

/* A limit stands for a missing request, and on the host's network a port is the host's. */
static void complete_container(tree *container, bool uses_host_network)
{
    tree *limits = tree_get(container, "resources.limits");
    if (tree_is_object(limits)) {
        tree *requests =
            tree_merge_patch(tree_copy(limits), tree_get(container, "resources.requests"));
        tree_set(container, "resources.requests", requests ? requests : tree_copy(limits));
    }
    if (uses_host_network)
        TREE_ELEMENTS (port, tree_get(container, "ports"))
            tree_default(port, "hostPort", tree_copy(tree_get(port, "containerPort")));
}

static void default_total(tree *pod, const char *side, const char *resource)
{
    tree *any;
    enum quantity_style style;
    quantity ignored, total = containers_total(tree_get(pod, "spec"), side, resource, &any);
    struct field_path path = field_path_format("spec.resources.%s", side);
    if (any && !tree_member(tree_get(pod, path.text), resource) &&
        quantity_parse(text_of(tree_string(any, "")), &ignored, &style))
        rules_set_entry(pod, path.text, resource, quantity_format(total, style).text);
}

/* A pod with limits of its own requests what its containers do, or else those limits. */
static void complete_pod_resources(tree *pod)
{
    const char *requests = "spec.resources.requests", *limits = "spec.resources.limits";
    if (!tree_get(pod, requests) && !tree_get(pod, limits))
        return;
    ARRAY_EACH (list, lasting_containers)
        TREE_ELEMENTS (container, tree_get(pod, *list))
            TREE_EACH (entry, tree_get(container, "resources.limits"))
                if (resource_is_huge_pages(entry.member->key.data) &&
                    !tree_member(tree_get(pod, requests), entry.member->key.data))
                    default_total(pod, "limits", entry.member->key.data);
    if (!tree_get(pod, limits))
        return;
    default_total(pod, "requests", "cpu");
    default_total(pod, "requests", "memory");
    TREE_EACH (entry, tree_get(pod, limits)) {
        const char *name = entry.member->key.data;
        if (!tree_member(tree_get(pod, requests), name) &&
            (text_in_list(text_of(name), "cpu,memory") || resource_is_huge_pages(name)))
            rules_set_entry(pod, requests, name, tree_string(entry.member->value, ""));
    }
}

/* The single address wins over a list that disagrees with it. */
static void complete_addresses(tree *pod)
{
    tree *list = tree_get(pod, "status.podIPs");
    tree *first = tree_length(list) ? tree_element(list, 0) : NULL;
    const char *address = tree_string(pod, "status.podIP");
    if (!*address && *tree_string(first, "ip"))
        tree_set_string(pod, "status.podIP", tree_string(first, "ip"));
    else if (*address && !string_equal(address, tree_string(first, "ip")))
        tree_set(pod, "status.podIPs", tree_format("[{'ip':%s}]", address));
}

void pod_complete(const struct request *request, tree *pod)
{
    enum { ADDRESS_LISTS_SINCE = 16, POD_RESOURCES_SINCE = 34 };
    bool uses_host_network = tree_as_bool(tree_get(pod, "spec.hostNetwork"));
    ARRAY_EACH (list, lasting_containers)
        TREE_ELEMENTS (container, tree_get(pod, *list))
            complete_container(container, uses_host_network);
    rules_default_spec(request, pod, tree_format("{'enableServiceLinks':true}"));
    if (request->api->catalog.minor >= POD_RESOURCES_SINCE)
        complete_pod_resources(pod);
    if (request->api->catalog.minor >= ADDRESS_LISTS_SINCE)
        complete_addresses(pod);
    if (tree_integer(pod, "spec.terminationGracePeriodSeconds", 0) < 0)
        tree_set_integer(pod, "spec.terminationGracePeriodSeconds", 1);
    rules_complete_pod_spec(request, tree_get(pod, "spec"));
}

static quantity amount_in(tree *holder, const char *side, const char *resource)
{
    return tree_quantity(
        tree_member(tree_member(tree_member(holder, "resources"), side), resource));
}

static void weigh(tree *holder, bool *asks_anything, bool *is_guaranteed)
{
    static const char *const resources[] = {"cpu", "memory"};
    ARRAY_EACH (resource, resources) {
        quantity requested = amount_in(holder, "requests", *resource);
        quantity limit = amount_in(holder, "limits", *resource);
        *asks_anything |= requested || limit;
        *is_guaranteed &= limit && requested == limit;
    }
}

const char *pod_qos_class(const struct request *request, tree *pod)
{
    enum { IGNORES_EMPTY_RESOURCES_SINCE = 37 }; /* kubernetes#137150 */
    bool asks_anything = false, is_guaranteed = true;
    if (request->api->catalog.minor < IGNORES_EMPTY_RESOURCES_SINCE
            ? tree_get(pod, "spec.resources") != NULL
            : tree_get(pod, "spec.resources.requests") || tree_get(pod, "spec.resources.limits"))
        weigh(tree_get(pod, "spec"), &asks_anything, &is_guaranteed);
    else
        ARRAY_EACH (list, lasting_containers)
            TREE_ELEMENTS (container, tree_get(pod, *list))
                weigh(container, &asks_anything, &is_guaranteed);
    return !asks_anything ? "BestEffort" : is_guaranteed ? "Guaranteed" : "Burstable";
}

void pod_set_condition(tree *pod, const char *now, tree *taken)
{
    tree *conditions = tree_get(pod, "status.conditions");
    tree *old = tree_find(conditions, "type", tree_string(taken, "type"));
    tree_set_string(taken, "lastTransitionTime", now);
    if (string_equal(tree_string(old, "status"), tree_string(taken, "status")))
        tree_adopt(taken, "lastTransitionTime", old);
    TREE_ELEMENTS (condition, conditions) {
        if (condition == old) {
            tree_put_element(conditions, condition_index, taken);
            return;
        }
    }
    tree_append(pod, "status.conditions", taken);
}

/* Adds to the term's selector an expression for each of those keys that the pod has a label for. */
static void merge_label_keys(const struct request *request, tree *pod, tree *term,
                             const char *field, const char *test)
{
    TREE_ELEMENTS (each, tree_get(term, "labelSelector") ? tree_get(term, field) : NULL) {
        const char *key = tree_string(each, ""), *path = "labelSelector.matchExpressions";
        tree *value = tree_member(tree_get(pod, "metadata.labels"), key);
        /* A dump of a cluster has it already. */
        if (value && !(request->is_internal && tree_find(tree_get(term, path), "key", key)))
            tree_append(term, path,
                        tree_format("{'key':%s,'operator':%s,'values':[%s]}", key, test,
                                    tree_as_string(value)));
    }
}

static void merge_all_label_keys(const struct request *request, tree *pod)
{
    enum { AFFINITY_SINCE = 31, SPREAD_SINCE = 34 };
    static const char *const lists[] = {
        "spec.affinity.podAffinity.requiredDuringSchedulingIgnoredDuringExecution",
        "spec.affinity.podAffinity.preferredDuringSchedulingIgnoredDuringExecution",
        "spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution",
        "spec.affinity.podAntiAffinity.preferredDuringSchedulingIgnoredDuringExecution"};
    int minor = request->api->catalog.minor;
    if (minor >= AFFINITY_SINCE && tree_get(pod, "spec.affinity")) {
        ARRAY_EACH (list, lists) {
            TREE_ELEMENTS (each, tree_get(pod, *list)) {
                tree *weighted = tree_get(each, "podAffinityTerm");
                merge_label_keys(request, pod, weighted ? weighted : each, "matchLabelKeys", "In");
                merge_label_keys(request, pod, weighted ? weighted : each, "mismatchLabelKeys",
                                 "NotIn");
            }
        }
    }
    if (minor >= SPREAD_SINCE)
        TREE_ELEMENTS (each, tree_get(pod, "spec.topologySpreadConstraints"))
            merge_label_keys(request, pod, each, "matchLabelKeys", "In");
}

/* A container that has AppArmor's old annotation gets the field that says the same. */
static void adopt_apparmor_annotations(tree *pod)
{
    const char *path = "securityContext.appArmorProfile";
    tree *spec = tree_get(pod, "spec"), *annotations = tree_get(pod, "metadata.annotations");
    if (!annotations || tree_is_among(spec, "os.name", "windows"))
        return;
    CONTAINERS_EACH(container, spec)
    {
        struct field_path key =
            field_path_format(APPARMOR_ANNOTATION "%s", tree_string(container, "name"));
        struct text said = text_of(tree_string(tree_member(annotations, key.text), ""));
        AUTO_TREE *profile = NULL;
        if (text_skip(&said, "localhost/") && said.size)
            profile = tree_format("{'type':'Localhost','localhostProfile':%s}", said.data);
        else if (text_in_list(said, "unconfined,runtime/default"))
            profile = tree_format("{'type':%s}",
                                  text_is(said, "unconfined") ? "Unconfined" : "RuntimeDefault");
        if (profile && !tree_same(profile, tree_get(spec, path)))
            tree_default(container, path, tree_retain(profile));
    }
}

/* A client that does not know of these fields does not clear them. */
static void keep_status(tree *pod, tree *old)
{
    const char *key = "observedGeneration";
    tree *status = tree_get(pod, "status"), *before = tree_get(old, "status");
    tree_default(pod, "status.qosClass", tree_copy(tree_get(before, "qosClass")));
    tree_default(pod, "status.observedGeneration", tree_copy(tree_get(before, key)));
    struct map earlier = {0};
    TREE_ELEMENTS (condition, tree_get(before, "conditions"))
        if (tree_get(condition, key))
            map_put(&earlier, text_of(tree_string(condition, "type")), tree_get(condition, key));
    TREE_ELEMENTS (condition, tree_get(status, "conditions"))
        tree_default(condition, key,
                     tree_copy(map_remove(&earlier, text_of(tree_string(condition, "type")))));
    map_clear(&earlier, NULL);
}

bool pod_prepare(struct request *request, tree *pod, tree *old)
{
    enum { APPARMOR_FIELDS_SINCE = 30 };
    if (*request->endpoint->subresource) {
        keep_status(pod, old);
        return true;
    }
    if (old)
        return true;
    merge_all_label_keys(request, pod);
    if (request->api->catalog.minor >= APPARMOR_FIELDS_SINCE)
        adopt_apparmor_annotations(pod);
    tree_default(pod, "status.phase", tree_new_string("Pending"));
    tree_default(pod, "status.qosClass", tree_new_string(pod_qos_class(request, pod)));
    if (tree_length(tree_get(pod, "spec.schedulingGates")))
        pod_set_condition(
            pod, fakeapi_now(request->api).text,
            tree_format(
                "{'type':'PodScheduled','status':'False','reason':'SchedulingGated','message':"
                "'Scheduling is blocked due to non-empty scheduling gates'}"));
    return true;
}

int64_t pod_grace_period(const struct object *pod, int64_t asked)
{
    if (!json_get_word(pod->json, "spec.nodeName").size || pod_is_finished(pod->json))
        return 0;
    int64_t own = json_get_integer(pod->json, "spec.terminationGracePeriodSeconds", 0);
    return asked >= 0 ? asked : own < 0 ? 1 : MIN(own, INT32_MAX);
}
