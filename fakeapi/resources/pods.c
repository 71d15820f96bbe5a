#include "fakeapi/resources/pods.h"

#include "common/kube/pod.h"
#include "fakeapi/request/state.h"

static const char *const container_lists[] = {"spec.containers", "spec.initContainers"};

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

void pod_complete(const struct request *request, tree *pod)
{
    bool uses_host_network = json_object_get_boolean(tree_get(pod, "spec.hostNetwork"));
    ARRAY_EACH (list, container_lists)
        TREE_ELEMENTS (container, tree_get(pod, *list))
            complete_container(container, uses_host_network);
    rules_default_spec(request, pod, tree_format("{'enableServiceLinks':true}"));
    tree_set(pod, "spec.serviceAccount", tree_copy(tree_get(pod, "spec.serviceAccountName")));
    const char *address = tree_string(pod, "status.podIP");
    if (*address && request->api->catalog.minor >= 16 &&
        !tree_find(tree_get(pod, "status.podIPs"), "ip", address))
        tree_set(pod, "status.podIPs", tree_format("[{'ip':%s}]", address));
}

static quantity amount_in(tree *holder, const char *side, const char *resource)
{
    return tree_quantity(tree_get(holder, AT("resources.%s.%s", side, resource)));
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

static const char *quality_of_service(const struct request *request, tree *pod)
{
    enum { IGNORES_EMPTY_RESOURCES_SINCE = 37 }; /* kubernetes#137150 */
    bool asks_anything = false, is_guaranteed = true;
    if (request->api->catalog.minor < IGNORES_EMPTY_RESOURCES_SINCE
            ? tree_get(pod, "spec.resources") != NULL
            : tree_get(pod, "spec.resources.requests") || tree_get(pod, "spec.resources.limits"))
        weigh(tree_get(pod, "spec"), &asks_anything, &is_guaranteed);
    else
        ARRAY_EACH (list, container_lists)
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
            json_object_array_put_idx(conditions, condition_index, taken);
            return;
        }
    }
    tree_append(pod, "status.conditions", taken);
}

/* Adds to the term's selector an expression for each of those keys that the pod has a label for. */
static void merge_label_keys(tree *pod, tree *term, const char *field, const char *test)
{
    TREE_ELEMENTS (each, tree_get(term, "labelSelector") ? tree_get(term, field) : NULL) {
        const char *key = tree_string(each, ""), *path = "labelSelector.matchExpressions";
        tree *value = tree_member(tree_get(pod, "metadata.labels"), key);
        /* A dump of a cluster has it already. */
        if (value && !tree_find(tree_get(term, path), "key", key))
            tree_append(term, path,
                        tree_format("{'key':%s,'operator':%s,'values':[%s]}", key, test,
                                    json_object_get_string(value)));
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
                merge_label_keys(pod, weighted ? weighted : each, "matchLabelKeys", "In");
                merge_label_keys(pod, weighted ? weighted : each, "mismatchLabelKeys", "NotIn");
            }
        }
    }
    if (minor >= SPREAD_SINCE)
        TREE_ELEMENTS (each, tree_get(pod, "spec.topologySpreadConstraints"))
            merge_label_keys(pod, each, "matchLabelKeys", "In");
}

bool pod_prepare(struct request *request, tree *pod, tree *old)
{
    if (*request->endpoint->subresource) {
        tree_default(pod, "status.qosClass", tree_copy(tree_get(old, "status.qosClass")));

        return true;
    }
    if (old)
        return true;
    merge_all_label_keys(request, pod);
    tree_default(pod, "status.phase", json_object_new_string("Pending"));
    tree_default(pod, "status.qosClass", json_object_new_string(quality_of_service(request, pod)));
    if (tree_length(tree_get(pod, "spec.schedulingGates")))
        pod_set_condition(
            pod, fakeapi_now(request->api).text,
            tree_format(
                "{'type':'PodScheduled','status':'False','reason':'SchedulingGated','message':"
                "'Scheduling is blocked due to non-empty scheduling gates'}"));
    return true;
}

/* A new tree of the spec without the comma-separated fields of the pod, and of each container. */
static tree *spec_without(tree *pod, const char *own, const char *each)
{
    tree *spec = tree_copy(tree_get(pod, "spec"));
    TEXT_EACH (name, text_of(own), ',')
        tree_set(spec, AT("%.*s", TEXT_ARG(name)), NULL);
    ARRAY_EACH (list, container_lists)
        TREE_ELEMENTS (container, tree_get(spec, strchr(*list, '.') + 1))
            TEXT_EACH (name, text_of(each), ',')
                tree_set(container, AT("%.*s", TEXT_ARG(name)), NULL);
    return spec;
}

static bool differs_beyond(tree *pod, tree *old, const char *own, const char *each)
{
    AUTO_TREE *before = spec_without(old, own, each);
    AUTO_TREE *after = spec_without(pod, own, each);
    return !json_object_equal(before, after);
}

static bool has_toleration(tree *pod, tree *wanted)
{
    TREE_ELEMENTS (toleration, tree_get(pod, "spec.tolerations")) {
        AUTO_TREE *timed = tree_copy(toleration);
        tree_adopt(timed, "tolerationSeconds", wanted);
        if (json_object_equal(timed, wanted))
            return true;
    }
    return false;
}

#define MUTABLE "activeDeadlineSeconds,tolerations,schedulingGates"

static void check_update(struct validator *self, tree *pod, tree *old)
{
    const char *deadline = "spec.activeDeadlineSeconds";
    tree *gates = tree_get(old, "spec.schedulingGates");
    if (tree_length(tree_get(pod, "spec.containers")) !=
        tree_length(tree_get(old, "spec.containers"))) {
        field_error(self, FIELD_FORBIDDEN, "spec.containers",
                    "pod updates may not add or remove containers");
        return;
    }
    if (tree_integer(pod, deadline, INT64_MAX) > tree_integer(old, deadline, INT64_MAX))
        field_invalid(self, deadline, tree_get(pod, deadline),
                      "must be less than or equal to previous value");
    bool keeps_tolerations = true;
    TREE_ELEMENTS (toleration, tree_get(old, "spec.tolerations"))
        keeps_tolerations &= has_toleration(pod, toleration);
    if (!keeps_tolerations)
        field_error(self, FIELD_FORBIDDEN, "spec.tolerations",
                    "existing toleration can not be modified except its tolerationSeconds");
    TREE_ELEMENTS (gate, tree_get(pod, "spec.schedulingGates"))
        if (!tree_find(gates, "name", tree_string(gate, "name")))
            field_error(self, FIELD_FORBIDDEN, AT("spec.schedulingGates[%zu].name", gate_index),
                        "only deletion is allowed");
    if (differs_beyond(pod, old, gates ? MUTABLE ",nodeSelector,affinity" : MUTABLE, "image"))
        field_error(
            self, FIELD_FORBIDDEN, "spec",
            "pod updates may not change fields other than `spec.containers[*].image`,"
            "`spec.initContainers[*].image`,`spec.activeDeadlineSeconds`,`spec.tolerations`");
}

/* A new tree of the pod without what a resize may change. */
static tree *unsized(tree *pod)
{
    static const char *const paths[] = {"requests.cpu", "requests.memory", "limits.cpu",
                                        "limits.memory"};
    tree *copy = tree_copy(pod);
    ARRAY_EACH (path, paths)
        tree_set_string(copy, AT("spec.resources.%s", *path), "");
    ARRAY_EACH (list, container_lists) {
        TREE_ELEMENTS (container, tree_get(copy, *list)) {
            ARRAY_EACH (path, paths)
                tree_set_string(container, AT("resources.%s", *path), "");
        }
    }
    return copy;
}

static void check_resize(struct validator *self, tree *pod, tree *old)
{
    static const char *const sides[] = {"resources.requests", "resources.limits"};
    if (!string_equal(quality_of_service(self->request, pod),
                      quality_of_service(self->request, old)))
        field_error(self, FIELD_INVALID, "spec",
                    "\"%s\": Pod QOS Class may not change as a result of resizing",
                    quality_of_service(self->request, old));
    TREE_ELEMENTS (before, tree_get(old, "spec.containers")) {
        tree *after =
            tree_find(tree_get(pod, "spec.containers"), "name", tree_string(before, "name"));
        ARRAY_EACH (side, sides)
            if ((tree_get(before, AT("%s.cpu", *side)) && !tree_get(after, AT("%s.cpu", *side))) ||
                (tree_get(before, AT("%s.memory", *side)) &&
                 !tree_get(after, AT("%s.memory", *side))))
                field_error(self, FIELD_FORBIDDEN,
                            AT("spec.containers[%zu].%s", before_index, *side),
                            "resources cannot be removed");
    }
    AUTO_TREE *before = unsized(old);
    AUTO_TREE *after = unsized(pod);
    if (differs_beyond(after, before, "", "resizePolicy"))
        field_error(self, FIELD_FORBIDDEN, "spec", "only cpu and memory resources are mutable");
}

static void check_ephemeral(struct validator *self, tree *pod, tree *old)
{
    static const char *const barred[] = {"ports", "lifecycle", "livenessProbe", "readinessProbe",
                                         "startupProbe"};
    const char *path = "spec.ephemeralContainers";
    TREE_ELEMENTS (before, tree_get(old, path))
        if (!json_object_equal(before,
                               tree_find(tree_get(pod, path), "name", tree_string(before, "name"))))
            field_error(self, FIELD_FORBIDDEN, path,
                        "existing ephemeral containers \"%s\" may not be changed or removed",
                        tree_string(before, "name"));
    TREE_ELEMENTS (container, tree_get(pod, path))
        ARRAY_EACH (key, barred)
            if (tree_get(container, *key))
                field_error(self, FIELD_FORBIDDEN, AT("%s[%zu].%s", path, container_index, *key),
                            "cannot be set for an Ephemeral Container");
}

void pod_check(struct validator *self, tree *pod, tree *old)
{
    const char *subresource = self->request->endpoint->subresource;
    if (string_equal(subresource, "resize"))
        check_resize(self, pod, old);
    else if (string_equal(subresource, "ephemeralcontainers"))
        check_ephemeral(self, pod, old);
    else if (old && !*subresource)
        check_update(self, pod, old);
    if (old || self->request->is_internal)
        return;
    if (tree_get(pod, "spec.ephemeralContainers"))
        field_error(self, FIELD_FORBIDDEN, "spec.ephemeralContainers",
                    "cannot be set on create; use the ephemeralcontainers updates instead");
    if (tree_get(pod, "spec.nodeName") && tree_get(pod, "spec.schedulingGates"))
        field_error(self, FIELD_FORBIDDEN, "spec.nodeName",
                    "cannot be set until all schedulingGates have been cleared");
}

int64_t pod_grace_period(const struct object *pod, int64_t asked)
{
    if (!json_get_word(pod->json, "spec.nodeName").size || pod_is_finished(pod->json))
        return 0;
    int64_t own = json_get_integer(pod->json, "spec.terminationGracePeriodSeconds", 0);
    return asked >= 0 ? asked : own < 0 ? 1 : MIN(own, INT32_MAX);
}
