#include "fakeapi/resources/jobs.h"

#include "fakeapi/request/state.h"
#include "fakeapi/resources/job_status.h"
#include "fakeapi/resources/workloads.h"

void job_complete(const struct request *request, tree *job)
{
    workload_complete(request, job);
    if (!tree_get(job, "spec.parallelism"))
        tree_default(job, "spec.completions", tree_new_integer(1));
    bool is_per_index = tree_get(job, "spec.backoffLimitPerIndex");
    rules_default_spec(
        request, job,
        tree_format(
            "{'parallelism':1,'backoffLimit':%d,'completionMode':'NonIndexed','suspend':false,"
            "'podReplacementPolicy':%s}",
            is_per_index ? INT32_MAX : 6,
            tree_get(job, "spec.podFailurePolicy") ? "Failed" : "TerminatingOrFailed"));
    if (request->api->catalog.minor >= 27)
        tree_default(job, "spec.manualSelector", tree_new_bool(false));
    /* Shared, so that the Job also gains the labels that are generated for its pods. */
    tree_default(job, "metadata.labels", tree_retain(tree_get(job, TEMPLATE_LABELS)));
}

static const char *label_prefix(int minor)
{
    enum { PREFIXED_SINCE = 27 };
    return minor >= PREFIXED_SINCE ? "batch.kubernetes.io/" : "";
}

bool job_prepare(struct request *request, tree *job, tree *old)
{
    int minor = request->api->catalog.minor;
    /* These releases' controllers track a Job's pods by finalizers only if the server says so. */
    if (!old && (minor == 25 || minor == 26))
        rules_set_entry(job, "metadata.annotations", "batch.kubernetes.io/job-tracking", "");
    bool is_from_dump = request->is_internal && tree_get(job, "spec.selector");
    if (old || is_from_dump || tree_as_bool(tree_get(job, "spec.manualSelector")))
        return true;
    const char *uid = tree_string(job, "metadata.uid"), *name = tree_string(job, "metadata.name");
    const char *prefix = label_prefix(minor);
    rules_default_entry(job, TEMPLATE_LABELS, "controller-uid", uid);
    rules_default_entry(job, TEMPLATE_LABELS, "job-name", name);
    rules_default_entry(job, TEMPLATE_LABELS, AT("%scontroller-uid", prefix), uid);
    rules_default_entry(job, TEMPLATE_LABELS, AT("%sjob-name", prefix), name);
    rules_default_entry(job, "spec.selector.matchLabels", AT("%scontroller-uid", prefix), uid);
    /* The real server adds these as it reads the Job back, so it reports no flaw in them. */
    if (!problem_as_value(text_of(name)))
        tree_default(job, "metadata.labels", tree_copy(tree_get(job, TEMPLATE_LABELS)));
    return true;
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
    return tree_as_bool(tree_get(job, "spec.suspend")) &&
           (has_stopped || !tree_get(job, "status.startTime"));
}

/* A new tree of what an update must leave alone in the job's template. */
static tree *fixed_part(tree *job, bool is_resting, int minor)
{
    static const char *const directives[] = {"metadata.annotations", "metadata.labels",
                                             "spec.nodeSelector", "spec.schedulingGates",
                                             "spec.tolerations"};
    static const char *const sized[] = {"spec.containers", "spec.initContainers"};
    tree *part = tree_copy(tree_get(job, "spec.template"));
    if (!is_resting || !part)
        return part;
    ARRAY_EACH (path, directives)
        tree_set_string(part, *path, "");
    tree_set_string(part, "spec.affinity.nodeAffinity", "");
    if (minor >= MUTABLE_WHEN_SUSPENDED_SINCE)
        ARRAY_EACH (list, sized)
            TREE_ELEMENTS (container, tree_get(part, *list))
                tree_set(container, "resources", NULL);
    return part;
}

/* Unless the user has taken the selector over, it and the labels must be the server's. */
static void check_generated(struct validator *self, tree *job, tree *old)
{
    const char *prefix = label_prefix(validator_release(self));
    if (old && !tree_member(tree_get(old, TEMPLATE_LABELS), AT("%sjob-name", prefix)))
        prefix = "";
    const char *uid = tree_string(job, "metadata.uid"), *name = tree_string(job, "metadata.name");
    AUTO_TREE *usual = tree_new_object();
    rules_set_entry(usual, TEMPLATE_LABELS, "controller-uid", uid);
    rules_set_entry(usual, TEMPLATE_LABELS, "job-name", name);
    rules_set_entry(usual, TEMPLATE_LABELS, AT("%scontroller-uid", prefix), uid);
    rules_set_entry(usual, TEMPLATE_LABELS, AT("%sjob-name", prefix), name);
    TREE_EACH (entry, tree_get(usual, TEMPLATE_LABELS)) {
        tree *given = tree_member(tree_get(job, TEMPLATE_LABELS), entry.member->key.data);
        if (!tree_same(given, entry.member->value))
            field_error(self, given ? FIELD_INVALID : FIELD_REQUIRED,
                        AT(TEMPLATE_LABELS "[%s]", entry.member->key.data), "must be '%s'",
                        tree_string(entry.member->value, ""));
    }
    if (!workload_has_bad_selector(self, job) &&
        !workload_selects(tree_get(job, "spec.selector"), false, usual))
        field_invalid(self, "spec.selector", tree_get(job, "spec.selector"),
                      "`selector` not auto-generated");
}

static void check_update(struct validator *self, tree *job, tree *old)
{
    enum { ELASTIC_SINCE = 27 };
    const char *path = "spec.completions";
    int minor = validator_release(self);
    if (tree_is_among(job, "spec.completionMode", "Indexed") && !tree_same_at(job, old, path) &&
        (minor < ELASTIC_SINCE ||
         (tree_get(job, path) &&
          !tree_same(tree_get(job, path), tree_get(job, "spec.parallelism")))))
        field_invalid(self, path, tree_get(job, path), "may change only together with parallelism");
    bool is_resting = is_at_rest(old, minor);
    AUTO_TREE *before = fixed_part(old, is_resting, minor);
    AUTO_TREE *after = fixed_part(job, is_resting, minor);
    if (!tree_same(before, after))
        field_invalid(self, "spec.template", after, "field is immutable");
}

void job_check(struct validator *self, tree *job, tree *old)
{
    enum { HOST_NAMES_SINCE = 23 };
    if (rules_is_status(self->request)) {
        job_status_check(self, job, old);
        return;
    }
    bool is_from_dump = self->request->is_internal && !old;
    if (!tree_get(job, "spec.selector"))
        field_required(self, "spec.selector");
    else if (!tree_is_true(job, "spec.manualSelector") && !is_from_dump)
        check_generated(self, job, old);
    if (!workload_has_bad_selector(self, job))
        workload_check_selector(self, job);
    long long last = tree_integer(job, "spec.completions", 0) - 1;
    struct field_path host = field_path_format("%s-%lld", tree_string(job, "metadata.name"), last);
    if (tree_is_among(job, "spec.completionMode", "Indexed") && last >= 0 &&
        validator_release(self) >= HOST_NAMES_SINCE && problem_as_label(text_of(host.text)))
        field_invalid(self, "metadata.name", tree_get(job, "metadata.name"),
                      "with an index after it, it must be a DNS label");
    if (old)
        check_update(self, job, old);
}

void cron_job_check(struct validator *self, tree *cron_job, tree *old)
{
    enum { LONGEST_NAME = 52, NO_ZONE_IN_SCHEDULE_SINCE = 29 };
    const char *path = "spec.schedule";
    if (!old && strlen(tree_string(cron_job, "metadata.name")) > LONGEST_NAME)
        field_invalid(self, "metadata.name", tree_get(cron_job, "metadata.name"),
                      "must be no more than 52 characters");
    bool may_name_zone =
        validator_release(self) < NO_ZONE_IN_SCHEDULE_SINCE || strstr(tree_string(old, path), "TZ");
    if (strstr(tree_string(cron_job, path), "TZ") &&
        (!may_name_zone || tree_get(cron_job, "spec.timeZone")))
        field_invalid(self, path, tree_get(cron_job, path), "the zone belongs in `timeZone`");
}
