#include "explore/experiment.h"

#include <assert.h>

void experiment_list_free(experiment_list *experiments)
{
    VECTOR_EACH (experiment, experiments) {
        assert(experiment->ended == experiment->started);
        plan_free(&experiment->plan);
        verdict_free(&experiment->verdict);
    }
    free(experiments->items);
    *experiments = (experiment_list){0};
}

bool experiment_is_decided(const struct experiment *experiment)
{
    struct threshold threshold = experiment->threshold;
    if (!threshold.needed)
        return experiment->ended == threshold.tries;
    int not_failed = experiment->ended - experiment->failed;
    return experiment->failed >= threshold.needed ||
           not_failed > threshold.tries - threshold.needed;
}

bool experiment_has_shown(const struct experiment *experiment)
{
    return experiment->failed >= MAX(experiment->threshold.needed, 1);
}

/* Each gets its first try before any gets its second, which may then be needless. */
struct experiment *experiment_list_start_next(experiment_list *experiments)
{
    struct experiment *chosen = NULL;
    VECTOR_EACH (each, experiments)
        if (each->started < each->threshold.tries && !experiment_is_decided(each) &&
            (!chosen || each->started < chosen->started))
            chosen = each;
    if (chosen)
        chosen->started++;
    return chosen;
}

void experiment_record(struct experiment *experiment, const char *symptom,
                       const struct verdict *verdict, size_t step)
{
    assert(*symptom);
    assert(experiment->ended < experiment->started);
    experiment->ended++;
    if (verdict->outcome == VERDICT_PASS)
        experiment->longest_pass = MAX(experiment->longest_pass, verdict->duration);
    if (!string_equal(signature_symptom(verdict).text, symptom))
        return;
    if (!experiment->failed)
        experiment->verdict = verdict_copy(verdict);
    experiment->failed++;
    experiment->longest = MAX(experiment->longest, verdict->duration);
    experiment->last_step = MAX(experiment->last_step, step);
}
