#include "fakeapi/resources/job_status.h"

#include "fakeapi/validation/job_spec.h"

/* From the second, a Job may have another controller than the stock one, and the server holds any
 * writer to the stock one's ways (KEP 4368). */
enum { SUCCESS_POLICY_SINCE = 31, MANAGED_BY_SINCE = 32 };

static bool has_condition(tree *job, const char *type, const char *status)
{
    TREE_ELEMENTS (condition, tree_get(job, "status.conditions"))
        if (tree_is_among(condition, "type", type) && tree_is_among(condition, "status", status))
            return true;
    return false;
}

static bool holds(tree *job, const char *type)
{
    return has_condition(job, type, "True");
}

static void check_conditions(struct validator *self, tree *job, tree *old)
{
    static const struct {
        const char *type, *other;
        bool needs; /* the other, or else excludes it */
        int since;
    } pairs[] = {
        {"SuccessCriteriaMet", "Failed", false, SUCCESS_POLICY_SINCE},
        {"SuccessCriteriaMet", "FailureTarget", false, SUCCESS_POLICY_SINCE},
        {"Complete", "Failed", false, MANAGED_BY_SINCE},
        {"Complete", "FailureTarget", false, MANAGED_BY_SINCE},
        {"Complete", "SuccessCriteriaMet", true, MANAGED_BY_SINCE},
        {"Failed", "FailureTarget", true, MANAGED_BY_SINCE},
    };
    static const char *const lasting[] = {"Complete", "Failed", "FailureTarget",
                                          "SuccessCriteriaMet"};
    const char *path = "status.conditions";
    ARRAY_EACH (pair, pairs)
        if (validator_release(self) >= pair->since && holds(job, pair->type) &&
            holds(job, pair->other) != pair->needs)
            field_error(self, FIELD_INVALID, path, "cannot set %s=True %s %s=True", pair->type,
                        pair->needs ? "without" : "together with", pair->other);
    if (validator_release(self) < MANAGED_BY_SINCE)
        return;
    ARRAY_EACH (type, lasting)
        if (holds(old, *type) && !holds(job, *type))
            field_error(self, FIELD_INVALID, path, "%s=True may not be taken back", *type);
}

static void check_times(struct validator *self, tree *job, tree *old)
{
    const char *start_path = "status.startTime", *end_path = "status.completionTime";
    tree *start = tree_get(job, start_path), *end = tree_get(job, end_path);
    bool is_suspended = tree_is_true(job, "spec.suspend");
    if (end && !holds(job, "Complete"))
        field_invalid(self, end_path, end, "needs the condition Complete=True");
    if (!end && holds(job, "Complete"))
        field_error(self, FIELD_REQUIRED, end_path, "a complete job has it");
    if (start && end && strcmp(tree_string(end, ""), tree_string(start, "")) < 0)
        field_invalid(self, end_path, end, "may not be before `startTime`");
    if (end && tree_get(old, end_path) && !tree_same_at(job, old, end_path))
        field_invalid(self, end_path, end, "field is immutable");
    if (!start && holds(job, "Complete,Failed") &&
        !(is_suspended && !tree_integer(job, "spec.completions", 1)))
        field_error(self, FIELD_REQUIRED, start_path, "a finished job has it");
    bool resumes = holds(old, "Suspended") && has_condition(job, "Suspended", "False");
    if (tree_get(old, start_path) && !tree_same_at(job, old, start_path) && !is_suspended &&
        !resumes)
        field_error(self, FIELD_REQUIRED, start_path, "may change only while the job is suspended");
}

static void check_counts(struct validator *self, tree *job, tree *old)
{
    static const char *const unfinished[] = {"status.active", "status.terminating"};
    const char *path = "status.succeeded", *uncounted = "status.uncountedTerminatedPods";
    bool may_shrink =
        tree_is_among(job, "spec.completionMode", "Indexed") &&
        tree_same(tree_get(job, "spec.completions"), tree_get(job, "spec.parallelism"));
    if (!may_shrink && tree_integer(job, path, 0) < tree_integer(old, path, 0))
        field_error(self, FIELD_INVALID, path, "%lld: may not go down",
                    (long long)tree_integer(job, path, 0));
    if (!holds(job, "Complete,Failed"))
        return;
    ARRAY_EACH (count, unfinished)
        if (tree_integer(job, *count, 0) > 0)
            field_invalid(self, *count, tree_get(job, *count), "must be 0 in a finished job");
    tree *pods = tree_get(job, uncounted);
    if (tree_get(pods, "succeeded") || tree_get(pods, "failed"))
        field_invalid(self, uncounted, pods, "must be empty in a finished job");
}

/* Cuts ranges off the list until one can be read. */
static bool next_range(struct text *list, int64_t completions, struct index_range *range)
{
    while (list->size)
        if (index_range_parse(text_cut(list, ','), completions, range))
            return true;
    return false;
}

static bool overlap(struct text a, struct text b, int64_t completions)
{
    struct index_range left, right;
    bool has_both = next_range(&a, completions, &left) && next_range(&b, completions, &right);
    while (has_both) {
        if (left.first <= right.last && right.first <= left.last)
            return true;
        has_both = left.first <= right.first ? next_range(&a, completions, &left)
                                             : next_range(&b, completions, &right);
    }
    return false;
}

static void check_indexes(struct validator *self, tree *job)
{
    const char *done_path = "status.completedIndexes", *failed_path = "status.failedIndexes";
    const char *form = "must be rising ranges below `completions`, such as 1,3-5";
    tree *done = tree_get(job, done_path), *failed = tree_get(job, failed_path);
    int64_t completions = tree_integer(job, "spec.completions", INT32_MAX);
    if (done && !tree_is_among(job, "spec.completionMode", "Indexed"))
        field_invalid(self, done_path, done, "only an indexed job has them");
    else if (indexes_count(tree_string(done, ""), completions) < 0)
        field_invalid(self, done_path, done, form);
    if (failed && !tree_get(job, "spec.backoffLimitPerIndex"))
        field_invalid(self, failed_path, failed, "needs `backoffLimitPerIndex`");
    else if (indexes_count(tree_string(failed, ""), completions) < 0)
        field_invalid(self, failed_path, failed, form);
    else if (overlap(text_of(tree_string(done, "")), text_of(tree_string(failed, "")), completions))
        field_invalid(self, failed_path, failed, "may not overlap `completedIndexes`");
}

static void check_uncounted(struct validator *self, tree *job)
{
    static const char *const lists[] = {"status.uncountedTerminatedPods.succeeded",
                                        "status.uncountedTerminatedPods.failed"};
    WORD_SET(seen);
    ARRAY_EACH (list, lists) {
        TREE_ELEMENTS (uid, tree_get(job, *list)) {
            struct field_path field = field_path_format("%s[%zu]", *list, uid_index);
            if (!*tree_string(uid, ""))
                field_invalid(self, field.text, uid, "may not be empty");
            else if (word_set_repeats(&seen, tree_string(uid, "")))
                field_error_with_value(self, FIELD_DUPLICATE, field.text, uid, "");
        }
    }
}

void job_status_check(struct validator *self, tree *job, tree *old)
{
    check_uncounted(self, job);
    check_conditions(self, job, old);
    if (validator_release(self) < MANAGED_BY_SINCE)
        return;
    check_times(self, job, old);
    check_counts(self, job, old);
    check_indexes(self, job);
}
