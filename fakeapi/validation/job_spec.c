#include "fakeapi/validation/job_spec.h"

enum { FAILURE_POLICY_SINCE = 26, LIMIT_PER_INDEX_SINCE = 29, SUCCESS_POLICY_SINCE = 31 };

bool index_range_parse(struct text word, int64_t completions, struct index_range *range)
{
    if (!text_to_integer(text_cut(&word, '-'), &range->first))
        return false;
    range->last = range->first;
    if (word.data && (!text_to_integer(word, &range->last) || range->last <= range->first))
        return false;
    return range->last < completions;
}

int64_t indexes_count(const char *ranges, int64_t completions)
{
    int64_t count = 0, reached = -1;
    TEXT_EACH (word, text_of(ranges), ',') {
        struct index_range range;
        if (!index_range_parse(word, completions, &range) || range.first <= reached)
            return -1;
        count += range.last - range.first + 1;
        reached = range.last;
    }
    return text_ends(text_of(ranges), ",") ? -1 : count;
}

void check_exit_codes(struct validator *self, UNUSED const struct type *type, tree *requirement)
{
    int64_t previous = INT64_MIN;
    bool is_ordered = true;
    TREE_ELEMENTS (value, tree_get(requirement, "values")) {
        int64_t code = tree_as_integer(value);
        if (!code && tree_is_among(requirement, "operator", "In"))
            field_invalid(self, AT("values[%zu]", value_index), value, "is no failure");
        is_ordered &= code >= previous;
        previous = code;
    }
    if (!is_ordered)
        field_invalid(self, "values", tree_get(requirement, "values"), "must be in rising order");
}

static void check_failure_rules(struct validator *self, tree *spec)
{
    tree *pod = tree_get(spec, "template.spec");
    TREE_ELEMENTS (rule, tree_get(spec, "podFailurePolicy.rules")) {
        size_t mark = validator_enter(self, AT("podFailurePolicy.rules[%zu]", rule_index));
        const char *path = "onExitCodes.containerName", *name = tree_string(rule, path);
        if (tree_get(rule, path) && !tree_find(tree_get(pod, "containers"), "name", name) &&
            !tree_find(tree_get(pod, "initContainers"), "name", name))
            field_invalid(self, path, tree_get(rule, path), "the template has no such container");
        if (tree_is_among(rule, "action", "FailIndex") && !tree_get(spec, "backoffLimitPerIndex"))
            field_invalid(self, "action", tree_get(rule, "action"), "needs `backoffLimitPerIndex`");
        validator_leave(self, mark);
    }
}

static void check_success_rules(struct validator *self, tree *spec)
{
    int64_t completions = tree_integer(spec, "completions", INT32_MAX);
    TREE_ELEMENTS (rule, tree_get(spec, "successPolicy.rules")) {
        size_t mark = validator_enter(self, AT("successPolicy.rules[%zu]", rule_index));
        tree *ranges = tree_get(rule, "succeededIndexes"),
             *count = tree_get(rule, "succeededCount");
        int64_t most = ranges ? indexes_count(tree_string(ranges, ""), completions) : completions;
        if (ranges && most < 0)
            field_invalid(self, "succeededIndexes", ranges,
                          "must be rising ranges below `completions`, such as 1,3-5");
        if (count && tree_as_integer(count) > (ranges ? MAX(most, 0) : most))
            field_invalid(self, "succeededCount", count, "there are not so many indexes");
        validator_leave(self, mark);
    }
}

/* The status of a very large Job must still fit. */
static void check_large(struct validator *self, tree *spec)
{
    enum { LARGE = 100000, MOST_AT_ONCE = 10000 };
    static const char *const bounded[] = {"parallelism", "maxFailedIndexes"};
    if (tree_integer(spec, "completions", 0) <= LARGE || !tree_get(spec, "backoffLimitPerIndex"))
        return;
    if (!tree_get(spec, "maxFailedIndexes"))
        field_error(self, FIELD_REQUIRED, "maxFailedIndexes", "above %d completions", LARGE);
    ARRAY_EACH (key, bounded)
        if (tree_integer(spec, *key, 0) > MOST_AT_ONCE)
            field_invalid(self, *key, tree_get(spec, *key),
                          AT("may be at most %d above %d completions", MOST_AT_ONCE, LARGE));
}

void check_job_spec(struct validator *self, UNUSED const struct type *type, tree *spec)
{
    enum { REQUIRED_SINCE = 21 };
    const char *path = "template.spec.restartPolicy";
    int release = validator_release(self);
    bool is_indexed = tree_is_among(spec, "completionMode", "Indexed");
    bool has_policy = tree_get(spec, "podFailurePolicy") && release >= FAILURE_POLICY_SINCE;
    if (tree_is_among(spec, path, "Always") && release >= REQUIRED_SINCE)
        field_error(self, FIELD_REQUIRED, path, "valid values: \"OnFailure\", \"Never\"");
    else if (has_policy && tree_is_among(spec, path, "OnFailure"))
        field_invalid(self, path, tree_get(spec, path), "must be Never beside `podFailurePolicy`");
    else
        validate_among(self, path, tree_get(spec, path), TEXT("OnFailure,Never"));
    if (has_policy)
        check_failure_rules(self, spec);
    if (is_indexed && release >= SUCCESS_POLICY_SINCE)
        check_success_rules(self, spec);
    if (is_indexed && release >= LIMIT_PER_INDEX_SINCE)
        check_large(self, spec);
}
