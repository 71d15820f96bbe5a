#include "scenario/trial.h"

#include "scenario/clean_runs.h"

#include <unistd.h>

enum { STEADY_RUNS = 7, HURRIED_RUNS = 4 };

struct trial_state {
    struct scenario *scenario;
    struct scenario_run_options options;
    string_list steady, others; /* logs of clean runs */
    string_list all;            /* borrows from those */
    int64_t widened;            /* the changes up to which it has looked further; or -1 */
};

static bool obtain(struct trial_state *self, enum pace pace, int64_t changes, size_t count,
                   string_list *logs)
{
    script steps = clean_script_of(self->scenario, pace, changes);
    bool ok = clean_runs_obtain(self->scenario, self->options, &steps, count, logs);
    free(steps.items);
    return ok;
}

static bool add_others(struct trial_state *self, enum pace pace, int64_t changes, size_t count)
{
    string_list logs = {0};
    bool ok = obtain(self, pace, changes, count, &logs);
    VECTOR_EACH (log, &logs)
        VECTOR_PUSH(&self->others, *log);
    free(logs.items);
    return ok;
}

static void gather(struct trial_state *self)
{
    self->all.count = 0;
    VECTOR_EACH (log, &self->steady)
        VECTOR_PUSH(&self->all, *log);
    VECTOR_EACH (log, &self->others)
        VECTOR_PUSH(&self->all, *log);
}

static bool can_hurry(struct scenario *scenario, int64_t changes)
{
    script steady = clean_script_of(scenario, PACE_STEADY, changes);
    script hurried = clean_script_of(scenario, PACE_HURRIED, changes);
    bool differ = clean_script_hash(scenario, &steady) != clean_script_hash(scenario, &hurried);
    free(steady.items);
    free(hurried.items);
    return differ;
}

/* Whether the logs show as many differences as the verdict does. */
static bool still_differs(struct trial_state *self, struct text rest, const struct verdict *verdict)
{
    gather(self);
    snapshot_list clean = run_logs_find_rests(&self->all, rest);
    struct baseline *baseline = run_logs_learn(&clean, clean.count, &self->scenario->ignored);
    SCOPED(difference_list_free)
    difference_list differences = baseline_compare(baseline, json_get(rest, "objects"));
    baseline_free(baseline);
    free(clean.items);
    return differences.count &&
           (!verdict->differences.count || differences.count == verdict->differences.count);
}

enum widening { WIDENING_INTERRUPTED, WIDENING_EXPLAINS, WIDENING_IN_VAIN };

static enum widening widen(struct trial_state *self, struct text rest,
                           const struct verdict *verdict)
{
    int64_t changes = json_get_integer(rest, "after", 0);
    if (!obtain(self, PACE_STEADY, INT64_MAX, STEADY_RUNS, &self->steady) ||
        (can_hurry(self->scenario, changes) &&
         !add_others(self, PACE_HURRIED, changes, HURRIED_RUNS)) ||
        !add_others(self, PACE_PATIENT, changes, 1))
        return WIDENING_INTERRUPTED;
    self->widened = changes;
    return still_differs(self, rest, verdict) ? WIDENING_IN_VAIN : WIDENING_EXPLAINS;
}

/* Gives false if a signal has come. */
static bool compare(struct trial_state *self, struct verdict *verdict)
{
    if (!obtain(self, PACE_STEADY, INT64_MAX, FIRST_CLEAN_RUNS, &self->steady))
        return false;
    string_list first = self->steady;
    first.count = FIRST_CLEAN_RUNS;
    AUTO_FREE char *problem = clean_runs_explain_problem(&first);
    enum widening widening = WIDENING_EXPLAINS;
    while (widening == WIDENING_EXPLAINS) {
        struct comparing comparing = {.clean_logs = &self->all, .problem = problem};
        struct scenario_run_options options = self->options;
        options.comparing = &comparing;
        gather(self);
        if (verdict->name && options.run.harness.save)
            unlink(options.run.harness.save);
        verdict_free(verdict);
        *verdict = scenario_run(self->scenario, options);
        widening = WIDENING_IN_VAIN;
        JSON_ELEMENTS (rest, json_get(buffer_text(&comparing.log), "rests"))
            if (json_get_integer(rest.value, "after", 0) > self->widened)
                widening = widen(self, rest.value, verdict);
        buffer_free(&comparing.log);
    }
    return widening != WIDENING_INTERRUPTED;
}

struct verdict trial_run(struct scenario *scenario, struct scenario_run_options options)
{
    if (!scenario_compares(scenario))
        return scenario_run(scenario, options);
    struct trial_state self = {.scenario = scenario, .options = options, .widened = -1};
    struct verdict verdict = {0};
    if (!compare(&self, &verdict)) {
        verdict_free(&verdict);
        verdict =
            verdict_without_run(scenario->name, VERDICT_INCONCLUSIVE, "the run was interrupted");
    }
    string_list_free(&self.steady);
    string_list_free(&self.others);
    free(self.all.items);
    return verdict;
}
