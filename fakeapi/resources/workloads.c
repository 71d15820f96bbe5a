#include "fakeapi/resources/workloads.h"

#include "fakeapi/request/state.h"

#define TEMPLATE_LABELS "spec.template.metadata.labels"

void controller_complete(UNUSED const struct request *request, tree *controller)
{
    tree_default(controller, "spec.selector", tree_copy(tree_get(controller, TEMPLATE_LABELS)));
    tree_default(controller, "metadata.labels", tree_copy(tree_get(controller, TEMPLATE_LABELS)));
}

void job_complete(const struct request *request, tree *job)
{
    if (!tree_get(job, "spec.parallelism"))
        tree_default(job, "spec.completions", json_object_new_int(1));
    bool is_per_index = tree_get(job, "spec.backoffLimitPerIndex");
    rules_default_spec(
        request, job,
        tree_format(
            "{'parallelism':1,'backoffLimit':%d,'completionMode':'NonIndexed','suspend':false,"
            "'podReplacementPolicy':%s}",
            is_per_index ? INT32_MAX : 6,
            tree_get(job, "spec.podFailurePolicy") ? "Failed" : "TerminatingOrFailed"));
    if (request->api->catalog.minor >= 27)
        tree_default(job, "spec.manualSelector", json_object_new_boolean(false));
    /* Shared, so that the Job also gains the labels that are generated for its pods. */
    tree_default(job, "metadata.labels", json_object_get(tree_get(job, TEMPLATE_LABELS)));
}

static void default_entry(tree *job, const char *path, const char *key, const char *value)
{
    if (!tree_member(tree_get(job, path), key))
        rules_set_entry(job, path, key, value);
}

bool job_prepare(struct request *request, tree *job, tree *old)
{
    int minor = request->api->catalog.minor;
    /* These releases' controllers track a Job's pods by finalizers only if the server says so. */
    if (!old && (minor == 25 || minor == 26))
        rules_set_entry(job, "metadata.annotations", "batch.kubernetes.io/job-tracking", "");
    bool is_from_dump = request->is_internal && tree_get(job, "spec.selector");
    if (old || is_from_dump || json_object_get_boolean(tree_get(job, "spec.manualSelector")))
        return true;
    const char *uid = tree_string(job, "metadata.uid"), *name = tree_string(job, "metadata.name");
    const char *prefix = minor >= 27 ? "batch.kubernetes.io/" : "";
    default_entry(job, TEMPLATE_LABELS, "controller-uid", uid);
    default_entry(job, TEMPLATE_LABELS, "job-name", name);
    default_entry(job, TEMPLATE_LABELS, AT("%scontroller-uid", prefix), uid);
    default_entry(job, TEMPLATE_LABELS, AT("%sjob-name", prefix), name);
    default_entry(job, "spec.selector.matchLabels", AT("%scontroller-uid", prefix), uid);
    tree_default(job, "metadata.labels", tree_copy(tree_get(job, TEMPLATE_LABELS)));
    return true;
}

/* The controller tells a DaemonSet's old pods from its new ones by this count. */
#define TEMPLATE_GENERATION "deprecated.daemonset.template.generation"

void daemon_set_complete(UNUSED const struct request *request, tree *set)
{
    default_entry(set, "metadata.annotations", TEMPLATE_GENERATION, "0");
}
bool daemon_set_prepare(struct request *request, tree *set, tree *old)
{
    const char *key = TEMPLATE_GENERATION;
    if (*request->endpoint->subresource)
        return true;
    tree *said = tree_member(tree_get(old ? old : set, "metadata.annotations"), key);
    long long count = MIN(json_object_get_int64(said), INT32_MAX);
    count +=
        old && !json_object_equal(tree_get(set, "spec.template"), tree_get(old, "spec.template"));
    rules_set_entry(set, "metadata.annotations", key, AT("%lld", MAX(count, 1)));
    return true;
}

static bool selects_template(tree *given, bool is_plain, tree *object)
{
    AUTO_BUFFER json = {0}, labels = {0};
    tree_print(&json, given);
    tree_print(&labels, tree_get(object, TEMPLATE_LABELS));
    SCOPED(selector_free) selector requirements = {0};
    (is_plain ? selector_read_map : selector_read_object)(buffer_text(&json), &requirements);
    return selector_matches_labels(&requirements, buffer_text(&labels));
}

static void check_selector(struct validator *self, tree *object)
{
    const struct resource *resource = self->request->resource;
    tree *given = tree_get(object, "spec.selector");
    /* The older versions take a missing selector from the template. */
    if (!given && strstr(resource->api_version, "beta1"))
        return;
    if (!given)
        field_required(self, "spec.selector");
    else if (!json_object_object_length(given))
        field_invalid(self, "spec.selector", given, "empty selector is invalid");
    if (given ? !selects_template(given, !*resource->group, object) : *resource->group)
        field_invalid(self, TEMPLATE_LABELS, tree_get(object, TEMPLATE_LABELS),
                      "`selector` does not match template `labels`");
}

void workload_check(struct validator *self, tree *object, UNUSED tree *old)
{
    check_selector(self, object);
    const char *policy = "spec.template.spec.restartPolicy";
    const char *deadline = "spec.template.spec.activeDeadlineSeconds";
    if (tree_get(object, "spec.template"))
        validate_among(self, policy, tree_get(object, policy), TEXT("Always"));
    else
        field_required(self, "spec.template");
    if (tree_get(object, deadline))
        field_error(self, FIELD_FORBIDDEN, deadline, "activeDeadlineSeconds in %s is not Supported",
                    self->request->resource->kind);
}

static bool is_nothing(tree *share)
{
    return share && text_in_list(text_of(json_object_get_string(share)), "0,0%");
}

void deployment_check(struct validator *self, tree *deployment, tree *old)
{
    workload_check(self, deployment, old);
    tree *strategy = tree_get(deployment, "spec.strategy"),
         *rolling = tree_get(strategy, "rollingUpdate");
    if (tree_get(strategy, "type") &&
        !text_in_list(text_of(tree_string(strategy, "type")), "Recreate,RollingUpdate"))
        validate_among(self, "spec.strategy", tree_get(strategy, "type"),
                       TEXT("Recreate,RollingUpdate"));
    if (rolling && string_equal(tree_string(strategy, "type"), "Recreate"))
        field_error(self, FIELD_FORBIDDEN, "spec.strategy.rollingUpdate",
                    "may not be specified when strategy `type` is 'Recreate'");
    if (is_nothing(tree_get(rolling, "maxSurge")) &&
        is_nothing(tree_get(rolling, "maxUnavailable")))
        field_invalid(self, "spec.strategy.rollingUpdate.maxUnavailable",
                      tree_get(rolling, "maxUnavailable"), "may not be 0 when `maxSurge` is 0");
    const char *deadline = "spec.progressDeadlineSeconds";
    if (tree_integer(deployment, deadline, INT64_MAX) <=
        tree_integer(deployment, "spec.minReadySeconds", 0))
        field_invalid(self, deadline, tree_get(deployment, deadline),
                      "must be greater than minReadySeconds");
}

void stateful_set_check(struct validator *self, tree *set, tree *old)
{
    static const char *const fixed[] = {"spec.selector", "spec.serviceName",
                                        "spec.volumeClaimTemplates", "spec.podManagementPolicy"};
    workload_check(self, set, old);
    const char *path = "spec.podManagementPolicy";
    if (tree_get(set, path) &&
        !text_in_list(text_of(tree_string(set, path)), "OrderedReady,Parallel"))
        field_invalid(self, path, tree_get(set, path), "must be 'OrderedReady' or 'Parallel'");
    bool has_changed = false;
    ARRAY_EACH (field, fixed)
        has_changed |= old && !json_object_equal(tree_get(set, *field), tree_get(old, *field));
    if (has_changed)
        field_error(
            self, FIELD_FORBIDDEN, "spec",
            "updates to statefulset spec for fields other than 'replicas', 'ordinals', 'template', "
            "'updateStrategy', 'revisionHistoryLimit', 'persistentVolumeClaimRetentionPolicy' and "
            "'minReadySeconds' are forbidden");
}

static void check_job_spec(struct validator *self, tree *spec)
{
    const char *path = "template.spec.restartPolicy";
    if (string_equal(tree_string(spec, path), "Always"))
        field_error(self, FIELD_REQUIRED, path, "valid values: \"OnFailure\", \"Never\"");
    if (string_equal(tree_string(spec, "completionMode"), "Indexed") &&
        !tree_get(spec, "completions"))
        field_error(self, FIELD_REQUIRED, "completions", "when completion mode is Indexed");
}

/* MutablePodResourcesForSuspendedJobs and MutableSchedulingDirectivesForSuspendedJobs */
enum { MUTABLE_WHEN_SUSPENDED_SINCE = 36 };

/* Where its pods may run can change until it has started, or later once it is suspended again. */
static bool is_at_rest(tree *job, int minor)
{
    tree *suspended = tree_find(tree_get(job, "status.conditions"), "type", "Suspended");
    bool has_stopped = minor >= MUTABLE_WHEN_SUSPENDED_SINCE &&
                       !tree_integer(job, "status.active", 0) &&
                       string_equal(tree_string(suspended, "status"), "True");
    return json_object_get_boolean(tree_get(job, "spec.suspend")) &&
           (has_stopped || !tree_get(job, "status.startTime"));
}

/* A new tree of what an update must leave alone in the job's template. */
static tree *fixed_part(tree *job, bool is_resting, int minor)
{
    tree *part =
        tree_copy(tree_get(job, is_resting ? "spec.template.spec.containers" : "spec.template"));
    if (is_resting && minor >= MUTABLE_WHEN_SUSPENDED_SINCE)
        TREE_ELEMENTS (container, part)
            tree_set(container, "resources", NULL);
    return part;
}

void job_check(struct validator *self, tree *job, tree *old)
{
    size_t mark = validator_enter(self, "spec");
    check_job_spec(self, tree_get(job, "spec"));
    validator_leave(self, mark);
    check_selector(self, job);
    if (!old)
        return;
    bool is_indexed = string_equal(tree_string(job, "spec.completionMode"), "Indexed");
    const char *path = "spec.completions";
    if (!is_indexed && !json_object_equal(tree_get(job, path), tree_get(old, path)))
        field_invalid(self, path, tree_get(job, path), "field is immutable");
    int minor = self->request->api->catalog.minor;
    bool is_resting = is_at_rest(old, minor);
    AUTO_TREE *before = fixed_part(old, is_resting, minor);
    AUTO_TREE *after = fixed_part(job, is_resting, minor);
    if (!json_object_equal(before, after))
        field_invalid(self, "spec.template", after, "field is immutable");
}

void cron_job_check(struct validator *self, tree *cron_job, tree *old)
{
    enum { LONGEST_NAME = 52 };
    size_t mark = validator_enter(self, "spec.jobTemplate.spec");
    check_job_spec(self, tree_get(cron_job, "spec.jobTemplate.spec"));
    validator_leave(self, mark);
    if (!old && strlen(tree_string(cron_job, "metadata.name")) > LONGEST_NAME)
        field_invalid(self, "metadata.name", tree_get(cron_job, "metadata.name"),
                      "must be no more than 52 characters");
}

void budget_check(struct validator *self, tree *budget, UNUSED tree *old)
{
    if (tree_get(budget, "spec.minAvailable") && tree_get(budget, "spec.maxUnavailable"))
        field_invalid(self, "spec", tree_get(budget, "spec"),
                      "minAvailable and maxUnavailable cannot be both set");
}
