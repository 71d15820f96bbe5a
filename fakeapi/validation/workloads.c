#include "fakeapi/validation/workloads.h"

/* What is neither a number nor a percentage counts as nothing. */
static bool is_nothing(tree *rollout, const char *key)
{
    struct text share = tree_as_text(tree_get(rollout, key));
    int64_t count = 0;
    if (text_ends(share, "%") && !text_starts(share, "-"))
        share.size--;
    return !text_to_integer(share, &count) || !count;
}

void check_deployment_rollout(struct validator *self, UNUSED const struct type *type, tree *rollout)
{
    if (is_nothing(rollout, "maxSurge") && is_nothing(rollout, "maxUnavailable"))
        field_invalid(self, "maxUnavailable", tree_get(rollout, "maxUnavailable"),
                      "may not be 0 when `maxSurge` is 0");
}

void check_daemon_set_rollout(struct validator *self, UNUSED const struct type *type, tree *rollout)
{
    enum { SURGE_SINCE = 22 };
    bool surges = !is_nothing(rollout, "maxSurge"), stops = !is_nothing(rollout, "maxUnavailable");
    if (!surges && !stops)
        field_error(self, validator_release(self) < SURGE_SINCE ? FIELD_INVALID : FIELD_REQUIRED,
                    "maxUnavailable", "may not be 0 when `maxSurge` is 0");
    else if (surges && stops && validator_release(self) >= SURGE_SINCE)
        field_invalid(self, "maxSurge", tree_get(rollout, "maxSurge"),
                      "must be 0 unless `maxUnavailable` is");
}

void check_autoscaler_spec(struct validator *self, UNUSED const struct type *type, tree *spec)
{
    tree *metrics = tree_get(spec, "metrics");
    if (!tree_integer(spec, "minReplicas", 1) && !tree_find(metrics, "type", "Object") &&
        !tree_find(metrics, "type", "External"))
        field_error(self, FIELD_FORBIDDEN, "metrics",
                    "scaling to zero needs a metric of the type Object or External");
}

/* Its other metrics are in an annotation, so this only adds to a refusal. */
void check_old_autoscaler_spec(struct validator *self, const struct type *type, tree *spec)
{
    if (validator_has_flaw(self, "minReplicas"))
        check_autoscaler_spec(self, type, spec);
}

void check_metric(struct validator *self, UNUSED const struct type *type, tree *metric)
{
    enum { TYPE_AND_SOURCE = 2 };
    static const struct {
        const char *type, *source;
    } sources[] = {{"Object", "object"},
                   {"External", "external"},
                   {"Pods", "pods"},
                   {"Resource", "resource"},
                   {"ContainerResource", "containerResource"}};
    if (tree_member_count(metric) <= TYPE_AND_SOURCE)
        return;
    ARRAY_EACH (row, sources)
        if (tree_get(metric, row->source) && !tree_is_among(metric, "type", row->type))
            field_error(self, FIELD_FORBIDDEN, row->source, "is not the source that `type` names");
}
