#include "fakeapi/resources/workloads.h"

#include "fakeapi/request/state.h"
#include "fakeapi/validation/pod_spec.h"

void workload_complete(const struct request *request, tree *workload)
{
    static const char *const places[] = {"spec.template.spec", "template.spec",
                                         "spec.jobTemplate.spec.template.spec"};
    ARRAY_EACH (place, places)
        rules_complete_pod_spec(request, tree_get(workload, *place));
}

void controller_complete(const struct request *request, tree *controller)
{
    workload_complete(request, controller);
    tree_default(controller, "spec.selector", tree_copy(tree_get(controller, TEMPLATE_LABELS)));
    tree_default(controller, "metadata.labels", tree_copy(tree_get(controller, TEMPLATE_LABELS)));
}

/* The controller tells a DaemonSet's old pods from its new ones by this count. */
#define TEMPLATE_GENERATION "deprecated.daemonset.template.generation"

void daemon_set_complete(const struct request *request, tree *set)
{
    workload_complete(request, set);
    rules_default_entry(set, "metadata.annotations", TEMPLATE_GENERATION, "0");
}

bool daemon_set_prepare(UNUSED struct request *request, tree *set, tree *old)
{
    const char *key = TEMPLATE_GENERATION;
    tree *said = tree_member(tree_get(old ? old : set, "metadata.annotations"), key);
    long long count = MIN(strtoll(tree_as_string(said), NULL, 10), INT32_MAX);
    count += old && !tree_equal(tree_get(set, "spec.template"), tree_get(old, "spec.template"));
    rules_set_entry(set, "metadata.annotations", key, AT("%lld", MAX(count, 1)));
    return true;
}

bool workload_selects(tree *given, bool is_plain, tree *object)
{
    AUTO_BUFFER json = {0}, labels = {0};
    tree_print(&json, given);
    tree_print(&labels, tree_get(object, TEMPLATE_LABELS));
    SCOPED(selector_free) selector requirements = {0};
    (is_plain ? selector_read_map : selector_read_object)(buffer_text(&json), &requirements);
    return selector_matches_labels(&requirements, buffer_text(&labels));
}

void workload_check_selector(struct validator *self, tree *object)
{
    const struct resource *resource = self->request->resource;
    tree *given = tree_get(object, "spec.selector");
    bool is_plain = !*resource->group;
    /* The older versions take a missing selector from the template. */
    if ((!given && strstr(resource->api_version, "beta1")) || !tree_get(object, "spec.template"))
        return;
    if (given ? !workload_selects(given, is_plain, object) : !is_plain)
        field_invalid(self, TEMPLATE_LABELS, tree_get(object, TEMPLATE_LABELS),
                      "`selector` does not match template `labels`");
}

bool workload_has_bad_selector(struct validator *self, tree *object)
{
    tree *given = tree_get(object, "spec.selector");
    SCOPED(validator_free) struct validator alone = {.request = self->request};
    if (*self->request->resource->group)
        validate_typed(&alone, schema_type(self->request->view.schema, "meta/v1.LabelSelector"),
                       given);
    return alone.causes.count;
}

void workload_check(struct validator *self, tree *object, tree *old)
{
    const char *policy = "spec.template.spec.restartPolicy";
    const char *deadline = "spec.template.spec.activeDeadlineSeconds";
    const struct resource *resource = self->request->resource;
    struct text kind = text_of(resource->kind);
    tree *given = tree_get(object, "spec.selector");
    bool is_bad = workload_has_bad_selector(self, object);
    if (!given && !strstr(resource->api_version, "beta1") && !text_is(kind, "DaemonSet"))
        field_required(self, "spec.selector");
    else if (given && !tree_member_count(given))
        field_invalid(self, "spec.selector", given, "empty selector is invalid");
    if (old && string_equal(resource->api_version, "apps/v1") && !text_is(kind, "StatefulSet") &&
        !tree_same_at(object, old, "spec.selector"))
        field_invalid(self, "spec.selector", given, "field is immutable");
    if (!is_bad)
        workload_check_selector(self, object);
    else if (!text_is(kind, "DaemonSet"))
        field_invalid(self, "spec.selector", given, "invalid label selector");
    if (is_bad && text_in_list(kind, "Deployment,ReplicaSet"))
        return;
    if (tree_get(object, "spec.template"))
        validate_among(self, policy, tree_get(object, policy), TEXT("Always"));
    else
        field_required(self, "spec.template");
    if (tree_get(object, deadline))
        field_error(self, FIELD_FORBIDDEN, deadline, "activeDeadlineSeconds in %s is not Supported",
                    resource->kind);
}

void deployment_check(struct validator *self, tree *deployment, tree *old)
{
    workload_check(self, deployment, old);
    const char *deadline = "spec.progressDeadlineSeconds";
    if (tree_integer(deployment, deadline, INT64_MAX) <=
        tree_integer(deployment, "spec.minReadySeconds", 0))
        field_invalid(self, deadline, tree_get(deployment, deadline),
                      "must be greater than minReadySeconds");
}

/* New: the template as the controller fills it in, with a volume for each claim. */
static tree *template_with_claims(tree *spec)
{
    WORD_SET(claimed);
    tree *template = tree_copy(tree_get(spec, "template"));
    tree_set(template, "spec.hostname", NULL);
    tree_set(template, "spec.subdomain", NULL);
    tree_set(template, "spec.volumes", NULL);
    TREE_ELEMENTS (claim, tree_get(spec, "volumeClaimTemplates")) {
        const char *name = tree_string(claim, "metadata.name");
        if (!word_set_repeats(&claimed, name))
            tree_append(
                template, "spec.volumes",
                tree_format("{'name':%s,'persistentVolumeClaim':{'claimName':%s}}", name, name));
    }
    TREE_ELEMENTS (volume, tree_get(spec, "template.spec.volumes"))
        if (!map_get(&claimed, text_of(tree_string(volume, "name"))))
            tree_append(template, "spec.volumes", tree_retain(volume));
    return template;
}

static void check_stateful_template(struct validator *self, tree *set)
{
    enum { WHOLE_TEMPLATE_SINCE = 34 };
    if (workload_has_bad_selector(self, set) || !tree_is_object(tree_get(set, "spec.template")))
        return;
    AUTO_TREE *template = template_with_claims(tree_get(set, "spec"));
    size_t mark = validator_enter(self, "spec.template");
    if (validator_release(self) >= WHOLE_TEMPLATE_SINCE) {
        validate_typed(self, schema_type(self->request->view.schema, "core/v1.PodTemplateSpec"),
                       template);
    } else {
        validate_labels(self, "labels", tree_get(template, "metadata.labels"));
        validate_annotations(self, "annotations", tree_get(template, "metadata.annotations"));
        validate_pod_annotations(self, "annotations", template);
    }
    validator_leave(self, mark);
}

void stateful_set_check(struct validator *self, tree *set, tree *old)
{
    enum { NAME_IS_LABEL_SINCE = 27 };
    static const char *const fixed[] = {"spec.selector", "spec.serviceName",
                                        "spec.volumeClaimTemplates", "spec.podManagementPolicy"};
    workload_check(self, set, old);
    check_stateful_template(self, set);
    const char *name = tree_string(set, "metadata.name");
    if (!old && *name && validator_release(self) >= NAME_IS_LABEL_SINCE &&
        !validator_has_flaw(self, "metadata.name"))
        validate_word(self, "metadata.name", name, problem_as_label);
    bool has_changed = false;
    ARRAY_EACH (field, fixed)
        has_changed |= old && !tree_same_at(set, old, *field);
    if (has_changed)
        field_error(
            self, FIELD_FORBIDDEN, "spec",
            "updates to statefulset spec for fields other than 'replicas', 'ordinals', 'template', "
            "'updateStrategy', 'revisionHistoryLimit', 'persistentVolumeClaimRetentionPolicy' and "
            "'minReadySeconds' are forbidden");
}

void revision_check(struct validator *self, tree *revision, tree *old)
{
    enum { DATA_IS_OBJECT_SINCE = 32 };
    tree *data = tree_get(revision, "data");
    if (old && !tree_same_at(revision, old, "data"))
        field_refuse(self, FIELD_INVALID, "data", NULL, "field is immutable");
    if (!old && data && !tree_is_object(data) && validator_release(self) >= DATA_IS_OBJECT_SINCE)
        field_error(self, FIELD_REQUIRED, "data", "must be an object");
}

void autoscaler_complete(const struct request *request, tree *scaler)
{
    tree *behavior = tree_get(scaler, "spec.behavior");
    if (!behavior)
        return;
    tree_default(behavior, "scaleUp.stabilizationWindowSeconds", tree_new_integer(0));
    tree_default(behavior, "scaleUp.selectPolicy", tree_new_string("Max"));
    if (!rules_sent_empty(request, "spec.behavior.scaleUp.policies"))
        tree_default(behavior, "scaleUp.policies",
                     tree_format("[{'type':'Pods','value':4,'periodSeconds':15},"
                                 "{'type':'Percent','value':100,'periodSeconds':15}]"));
    tree_default(behavior, "scaleDown.selectPolicy", tree_new_string("Max"));
    if (!rules_sent_empty(request, "spec.behavior.scaleDown.policies"))
        tree_default(behavior, "scaleDown.policies",
                     tree_format("[{'type':'Percent','value':100,'periodSeconds':15}]"));
}

/* One of version 1 is stored in version 2, and so gains that one's default metric. */
bool autoscaler_prepare(struct request *request, tree *scaler, tree *old)
{
    const char *path = "spec.targetCPUUtilizationPercentage";
    tree *others = tree_member(tree_get(scaler, "metadata.annotations"),
                               "autoscaling.alpha.kubernetes.io/metrics");
    if (string_equal(request->resource->api_version, "autoscaling/v1") && !others &&
        (!old || tree_get(old, path)))
        tree_default(scaler, path, tree_new_integer(80));
    return true;
}
