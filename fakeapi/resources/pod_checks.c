#include "fakeapi/resources/pod_checks.h"

#include "fakeapi/resources/pods.h"
#include "fakeapi/validation/pod_spec.h"

/* A new tree of the spec without the comma-separated fields of the pod, and of each container. */
static tree *spec_without(tree *pod, const char *own, const char *each)
{
    tree *spec = tree_copy(tree_get(pod, "spec"));
    TEXT_EACH (name, text_of(own), ',')
        tree_set(spec, AT("%.*s", TEXT_ARG(name)), NULL);
    ARRAY_EACH (list, lasting_containers)
        TREE_ELEMENTS (container, tree_get(spec, strchr(*list, '.') + 1))
            TEXT_EACH (name, text_of(each), ',')
                tree_set(container, AT("%.*s", TEXT_ARG(name)), NULL);
    return spec;
}

static bool differs_beyond(tree *pod, tree *old, const char *own, const char *each)
{
    AUTO_TREE *before = spec_without(old, own, each);
    AUTO_TREE *after = spec_without(pod, own, each);
    return !tree_same(before, after);
}

/* All of it but its seconds. The caller frees it. */
static char *toleration_identity(tree *toleration)
{
    struct buffer identity = {0};
    json_write(&identity, "[%s,%s,%s,%s]", tree_string(toleration, "key"),
               tree_string(toleration, "operator"), tree_string(toleration, "value"),
               tree_string(toleration, "effect"));
    return buffer_take(&identity);
}

static bool keeps_tolerations(tree *pod, tree *old)
{
    if (tree_same_at(pod, old, "spec.tolerations"))
        return true;
    WORD_SET(kept);
    TREE_ELEMENTS (toleration, tree_get(pod, "spec.tolerations")) {
        AUTO_FREE char *identity = toleration_identity(toleration);
        word_set_repeats(&kept, identity);
    }
    TREE_ELEMENTS (toleration, tree_get(old, "spec.tolerations")) {
        AUTO_FREE char *identity = toleration_identity(toleration);
        if (!word_set_repeats(&kept, identity))
            return false;
    }
    return true;
}

#define MUTABLE "activeDeadlineSeconds,tolerations,schedulingGates"

/* Whether `list` starts with all the elements of `start`. */
static bool extends(tree *list, tree *start)
{
    TREE_ELEMENTS (element, start)
        if (element_index >= tree_length(list) ||
            !tree_same(element, tree_element(list, element_index)))
            return false;
    return true;
}

/* While a pod is gated, the choice of its nodes may be narrowed. */
static void check_narrowing(struct validator *self, tree *pod, tree *old)
{
    const char *path = "spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution."
                       "nodeSelectorTerms";
    tree *labels = tree_get(pod, "spec.nodeSelector");
    TREE_EACH (entry, tree_get(old, "spec.nodeSelector"))
        if (!tree_same(entry.member->value, tree_member(labels, entry.member->key.data)))
            field_error(self, FIELD_INVALID, "spec.nodeSelector",
                        "\"%s\": only additions are allowed", entry.member->key.data);
    tree *terms = tree_get(pod, path), *earlier = tree_get(old, path);
    if (tree_length(earlier) && tree_length(earlier) != tree_length(terms)) {
        field_invalid(self, path, terms, "terms may not be added or removed");
        return;
    }
    TREE_ELEMENTS (before, earlier) {
        tree *term = tree_element(terms, before_index);
        bool was_empty = !tree_get(before, "matchExpressions") && !tree_get(before, "matchFields");
        if (was_empty
                ? !tree_same(term, before)
                : !extends(tree_get(term, "matchExpressions"),
                           tree_get(before, "matchExpressions")) ||
                      !extends(tree_get(term, "matchFields"), tree_get(before, "matchFields")))
            field_invalid(self, AT("%s[%zu]", path, before_index), term,
                          "only additions are allowed");
    }
}

/* Returns whether the rest of the spec is worth comparing. */
static bool check_outline(struct validator *self, tree *pod, tree *old)
{
    const char *path = "spec.activeDeadlineSeconds";
    ARRAY_EACH (list, lasting_containers) {
        if (tree_length(tree_get(pod, *list)) != tree_length(tree_get(old, *list))) {
            field_error(self, FIELD_FORBIDDEN, *list,
                        "pod updates may not add or remove containers");
            return false;
        }
    }
    tree *deadline = tree_get(pod, path);
    int64_t seconds = tree_as_integer(deadline);
    if (tree_integer(pod, path, INT64_MAX) > tree_integer(old, path, INT64_MAX)) {
        field_invalid(self, path, deadline, "must be less than or equal to previous value");
        return !deadline;
    }
    return seconds >= 0 && seconds <= INT32_MAX;
}

static bool changes_fixed_part(tree *pod, tree *old, bool is_gated)
{
    const char *grace = "spec.terminationGracePeriodSeconds";
    bool mends_grace = tree_integer(old, grace, 0) < 0 && tree_integer(pod, grace, 0) == 1;
    struct field_path mutable =
        field_path_format(MUTABLE "%s%s", is_gated ? ",nodeSelector,affinity" : "",
                          mends_grace ? ",terminationGracePeriodSeconds" : "");
    return differs_beyond(pod, old, mutable.text, "image") ||
           !tree_same_at(pod, old, "spec.affinity.podAffinity") ||
           !tree_same_at(pod, old, "spec.affinity.podAntiAffinity");
}

static void check_update(struct validator *self, tree *pod, tree *old)
{
    tree *gates = tree_get(old, "spec.schedulingGates");
    if (tree_same_at(pod, old, "spec") || !check_outline(self, pod, old))
        return;
    if (!keeps_tolerations(pod, old))
        field_error(self, FIELD_FORBIDDEN, "spec.tolerations",
                    "existing toleration can not be modified except its tolerationSeconds");
    TREE_FINDER(earlier, gates, "name");
    TREE_ELEMENTS (gate, tree_get(pod, "spec.schedulingGates"))
        if (!tree_finder_get(&earlier, tree_string(gate, "name")))
            field_error(self, FIELD_FORBIDDEN, AT("spec.schedulingGates[%zu].name", gate_index),
                        "only deletion is allowed");
    if (gates)
        check_narrowing(self, pod, old);
    if (changes_fixed_part(pod, old, gates))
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
    ARRAY_EACH (list, lasting_containers) {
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
    if (!string_equal(pod_qos_class(self->request, pod), pod_qos_class(self->request, old)))
        field_error(self, FIELD_INVALID, "spec",
                    "\"%s\": Pod QOS Class may not change as a result of resizing",
                    pod_qos_class(self->request, old));
    TREE_FINDER(containers, tree_get(pod, "spec.containers"), "name");
    TREE_ELEMENTS (before, tree_get(old, "spec.containers")) {
        tree *after = tree_finder_get(&containers, tree_string(before, "name"));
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
    const char *path = "spec.ephemeralContainers";
    TREE_FINDER(containers, tree_get(pod, path), "name");
    TREE_ELEMENTS (before, tree_get(old, path))
        if (!tree_equal(before, tree_finder_get(&containers, tree_string(before, "name"))))
            field_error(self, FIELD_FORBIDDEN, path,
                        "existing ephemeral containers \"%s\" may not be changed or removed",
                        tree_string(before, "name"));
}

static void check_fixed_annotations(struct validator *self, tree *pod, tree *other)
{
    TREE_EACH (entry, tree_get(pod, "metadata.annotations")) {
        const char *key = entry.member->key.data;
        if ((text_starts(text_of(key), APPARMOR_ANNOTATION) ||
             string_equal(key, MIRROR_ANNOTATION)) &&
            !tree_same(entry.member->value,
                       tree_member(tree_get(other, "metadata.annotations"), key)))
            field_error(self, FIELD_FORBIDDEN, AT("metadata.annotations[%s]", key),
                        "may not be added, changed or removed");
    }
}

/* Whether a container that has ended so may run again. */
static bool may_restart(const struct validator *self, tree *spec, tree *container, tree *end)
{
    enum { RESTART_RULES_SINCE = 35 };
    bool has_own =
        validator_release(self) >= RESTART_RULES_SINCE && tree_get(container, "restartPolicy");
    return has_own || tree_is_among(container, "restartPolicy", "Always") ||
           tree_is_among(spec, "restartPolicy", "Always") ||
           (tree_is_among(spec, "restartPolicy", "OnFailure") && tree_integer(end, "exitCode", 0));
}

static void check_restarts(struct validator *self, tree *pod, tree *old)
{
    enum { RESTART_ALL_SINCE = 36 }; /* RestartAllContainersOnContainerExits */
    static const struct {
        const char *statuses, *containers;
    } lists[] = {{"status.containerStatuses", "containers"},
                 {"status.initContainerStatuses", "initContainers"},
                 {"status.ephemeralContainerStatuses", NULL}};
    tree *spec = tree_get(old, "spec");
    CONTAINERS_EACH(container, validator_release(self) >= RESTART_ALL_SINCE ? spec : NULL)
    if (tree_find(tree_get(container, "restartPolicyRules"), "action", "RestartAllContainers"))
        return;
    ARRAY_EACH (list, lists) {
        TREE_FINDER(statuses, tree_get(pod, list->statuses), "name");
        TREE_FINDER(containers, list->containers ? tree_get(spec, list->containers) : NULL, "name");
        TREE_ELEMENTS (before, tree_get(old, list->statuses)) {
            const char *name = tree_string(before, "name");
            tree *end = tree_get(before, "state.terminated");
            tree *after = end ? tree_finder_get(&statuses, name) : NULL;
            if (!after || tree_get(after, "state.terminated"))
                continue;
            if (!list->containers ||
                !may_restart(self, spec, tree_finder_get(&containers, name), end))
                field_error(self, FIELD_FORBIDDEN,
                            AT("%s[%zu].state", list->statuses, before_index),
                            "a container that has ended for good may not run again");
        }
    }
}

static void check_status(struct validator *self, tree *pod, tree *old)
{
    enum { HOST_ADDRESSES_SINCE = 29, CLAIMS_SINCE = 34 };
    check_restarts(self, pod, old);
    tree *hosts = tree_get(pod, "status.hostIPs");
    tree *first = tree_length(hosts) ? tree_element(hosts, 0) : NULL;
    if (first && validator_release(self) >= HOST_ADDRESSES_SINCE &&
        !string_equal(tree_string(first, "ip"), tree_string(pod, "status.hostIP")))
        field_invalid(self, "status.hostIPs[0].ip", tree_get(first, "ip"), "must be `hostIP`");
    TREE_FINDER(claims, tree_get(pod, "spec.resourceClaims"), "name");
    if (validator_release(self) >= CLAIMS_SINCE)
        TREE_ELEMENTS (claim, tree_get(pod, "status.resourceClaimStatuses"))
            if (!tree_finder_get(&claims, tree_string(claim, "name")))
                field_invalid(self, AT("status.resourceClaimStatuses[%zu].name", claim_index),
                              tree_get(claim, "name"), "must be one of `spec.resourceClaims`");
}

/* What a pod's volumes need that a template's do not. */
static void check_volumes(struct validator *self, tree *pod)
{
    const char *name = tree_string(pod, "metadata.name");
    WORD_SET(made);
    TREE_ELEMENTS (volume, tree_get(pod, "spec.volumes")) {
        if (!tree_get(volume, "ephemeral") || !*name || !*tree_string(volume, "name"))
            continue;
        AUTO_FREE char *claim = string_format("%s-%s", name, tree_string(volume, "name"));
        validate_word(self, AT("spec.volumes[%zu].name", volume_index), claim,
                      problem_as_subdomain);
        word_set_repeats(&made, claim);
    }
    TREE_ELEMENTS (volume, tree_get(pod, "spec.volumes")) {
        const char *path = "persistentVolumeClaim.claimName";
        if (map_get(&made, text_of(tree_string(volume, path))))
            field_invalid(self, AT("spec.volumes[%zu].%s", volume_index, path),
                          tree_get(volume, path), "is the claim of an ephemeral volume");
        TREE_ELEMENTS (source, tree_get(volume, "projected.sources"))
            if (tree_get(source, "serviceAccountToken") &&
                !tree_get(pod, "spec.serviceAccountName"))
                field_error(self, FIELD_FORBIDDEN,
                            AT("spec.volumes[%zu].projected.sources[%zu].serviceAccountToken",
                               volume_index, source_index),
                            "needs `serviceAccountName`");
    }
}

static void check_new(struct validator *self, tree *pod)
{
    validate_profiles(self, pod);
    if (self->request->is_internal)
        return;
    if (tree_get(pod, "spec.ephemeralContainers") && validator_release(self) >= EPHEMERAL_SINCE)
        field_error(self, FIELD_FORBIDDEN, "spec.ephemeralContainers",
                    "cannot be set on create; use the ephemeralcontainers updates instead");
    if (tree_get(pod, "spec.nodeName") && tree_get(pod, "spec.schedulingGates"))
        field_error(self, FIELD_FORBIDDEN, "spec.nodeName",
                    "cannot be set until all schedulingGates have been cleared");
}

void pod_check(struct validator *self, tree *pod, tree *old)
{
    const char *subresource = self->request->endpoint->subresource;
    validate_pod_annotations(self, "metadata.annotations", pod);
    if (old) {
        check_fixed_annotations(self, pod, old);
        check_fixed_annotations(self, old, pod);
    }
    if (string_equal(subresource, "status")) {
        check_status(self, pod, old);
        return;
    }
    check_volumes(self, pod);
    if (!old)
        check_new(self, pod);
    else if (string_equal(subresource, "resize"))
        check_resize(self, pod, old);
    else if (string_equal(subresource, "ephemeralcontainers"))
        check_ephemeral(self, pod, old);
    else
        check_update(self, pod, old);
}
