#include "scenario/trial.h"

#include "scenario/clean_runs.h"

#include <unistd.h>

enum { STEADY_RUNS = 7, HURRIED_RUNS = 2, MERGED_RUNS = 2 };

struct trial_state {
    struct scenario *scenario;
    struct scenario_run_options options;
    string_list steady, others; /* logs of clean runs */
    string_list all;            /* borrows from those */
    char *problem;              /* why the clean runs are of no use; or NULL */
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

static uint64_t hash_of(struct scenario *scenario, enum pace pace, int64_t changes)
{
    script steps = clean_script_of(scenario, pace, changes);
    uint64_t hash = clean_script_hash(scenario, &steps);
    free(steps.items);
    return hash;
}

static size_t count_lingering(struct scenario *scenario, int64_t changes)
{
    script steps = clean_script_of(scenario, PACE_SLOW, changes);
    size_t count = 0;
    VECTOR_EACH (step, &steps)
        count += (*step)->move == MOVE_LINGER;
    free(steps.items);
    return count;
}

/* Whether the logs leave the verdict's differences as they are. */
static bool still_differs(struct trial_state *self, struct text rest, const struct verdict *verdict)
{
    gather(self);
    snapshot_list clean = run_logs_find_rests(&self->all, rest, 0);
    struct baseline *baseline = run_logs_learn(&clean, clean.count, &self->scenario->ignored);
    SCOPED(difference_list_free)
    difference_list differences = baseline_compare(baseline, json_get(rest, "objects"));
    bool differs =
        differences.count &&
        (!verdict->differences.count || differences.count == verdict->differences.count) &&
        !run_logs_show_by_listing(&self->all, rest, baseline, &differences);
    baseline_free(baseline);
    free(clean.items);
    return differs;
}

/* A hurried run may be unable to take its steps. But the patient one must get as far as lingering.
 */
static bool add_patient(struct trial_state *self, struct text rest, int64_t changes)
{
    if (!add_others(self, PACE_PATIENT, changes, 1))
        return false;
    string_list last = {self->others.items + self->others.count - 1, 1, 1};
    snapshot_list rests = run_logs_find_rests(&last, rest, 0);
    if (rests.count < 2)
        self->problem = clean_runs_explain_problem(&last);
    free(rests.items);
    return true;
}

enum widening { WIDENING_INTERRUPTED, WIDENING_EXPLAINS, WIDENING_IN_VAIN };

static enum widening widen(struct trial_state *self, struct text rest,
                           const struct verdict *verdict)
{
    struct scenario *scenario = self->scenario;
    int64_t changes = json_get_integer(rest, "after", 0);
    size_t steady = MAX(STEADY_RUNS, self->options.steady_runs);
    bool can_hurry =
        hash_of(scenario, PACE_STEADY, changes) != hash_of(scenario, PACE_HURRIED, changes);
    bool ok = obtain(self, PACE_STEADY, INT64_MAX, steady, &self->steady) &&
              (!can_hurry || add_others(self, PACE_HURRIED, changes, HURRIED_RUNS)) &&
              (!can_hurry || add_others(self, PACE_MERGED, changes, MERGED_RUNS)) &&
              (count_lingering(scenario, changes) < 2 || add_others(self, PACE_SLOW, changes, 1)) &&
              add_patient(self, rest, changes);
    if (!ok)
        return WIDENING_INTERRUPTED;
    self->widened = changes;
    return !self->problem && still_differs(self, rest, verdict) ? WIDENING_IN_VAIN
                                                                : WIDENING_EXPLAINS;
}

/* Gives false if a signal has come. */
static bool compare(struct trial_state *self, struct verdict *verdict)
{
    if (!obtain(self, PACE_STEADY, INT64_MAX, FIRST_CLEAN_RUNS, &self->steady))
        return false;
    string_list first = self->steady;
    first.count = FIRST_CLEAN_RUNS;
    self->problem = clean_runs_explain_problem(&first);
    enum widening widening = WIDENING_EXPLAINS;
    while (widening == WIDENING_EXPLAINS) {
        struct comparing comparing = {.clean_logs = &self->all, .problem = self->problem};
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
    free(self.problem);
    return verdict;
}
