#include "explore/shrinker.h"

#include "common/json/write.h"
#include "explore/reductions.h"
#include "scenario/steps.h"

#include <assert.h>

enum {
    CONFIRMATIONS = 4,
    MEASUREMENTS = 10,
    SINGLY = 24,       /* so many units are tried one by one */
    FEWEST_CHUNKS = 8, /* and more in chunks, which are made finer while none can go */
    MOST_CHUNKS = 128,
    MOST_PASSES = 3,
    /* An end state that differs only now and then may be a rare choice of the subject's. */
    RUNS_AGAINST_CHANCE = 40,
};
/* For a subject on real time. It is longer than a healthy scheduler backs off, and the result is
 * measured with the true deadline. */
#define HASTY_DEADLINE (12 * SECOND)

void shrinker_free(struct shrinker *self)
{
    plan_free(&self->plan);
    verdict_free(&self->verdict);
}

static bool is_interrupted(const struct shrinker *self)
{
    return self->runner.has_stopped(self->runner.context);
}

static void run_series(const struct shrinker *self, const struct series *series,
                       experiment_list *experiments)
{
    self->runner.run(self->runner.context, series, experiments);
}

/* Takes the plan. */
static void propose(experiment_list *experiments, struct plan plan, struct threshold threshold)
{
    VECTOR_PUSH(experiments, (struct experiment){.plan = plan, .threshold = threshold});
}

static struct threshold threshold_to_screen(const struct shrinker *self)
{
    return (struct threshold){.needed = 1, .tries = self->is_sure ? 1 : 3};
}

static struct threshold threshold_to_adopt(const struct shrinker *self, int runs)
{
    if (self->is_sure)
        return (struct threshold){.needed = runs, .tries = runs};
    return (struct threshold){.needed = 2, .tries = 4};
}

static void adopt(struct shrinker *self, struct experiment *experiment)
{
    assert(experiment_has_shown(experiment));
    plan_replace(&self->plan, &experiment->plan);
    verdict_free(&self->verdict);
    self->verdict = verdict_copy(&experiment->verdict);
    self->series.limit = 2 * experiment->longest + 5 * SECOND;
}

/* Takes the first of the experiments that shows the failure, and gives its index or their count. */
static size_t adopt_first(struct shrinker *self, experiment_list *experiments)
{
    run_series(self, &self->series, experiments);
    size_t index = 0;
    while (index < experiments->count && !experiment_has_shown(&experiments->items[index]))
        index++;
    if (index < experiments->count)
        adopt(self, &experiments->items[index]);
    return index;
}

/* Takes the plan. */
static bool try_plan(struct shrinker *self, struct plan plan, int runs)
{
    SCOPED(experiment_list_free) experiment_list experiments = {0};
    propose(&experiments, plan, threshold_to_adopt(self, runs));
    return adopt_first(self, &experiments) == 0;
}

/* One pass over the units of one reducer. */
struct pass {
    struct shrinker *shrinker;
    struct plan base;
    struct reductions reductions;
    bool *is_removed;
    VECTOR(size_t) open; /* the units that are neither removed nor found to be needed */
    size_t chunks;       /* into which those are divided */
    int runs;
};

static size_t chunk_of(const struct pass *pass, size_t place)
{
    assert(place < pass->open.count);
    return place * pass->chunks / pass->open.count;
}

static bool is_explained(const struct shrinker *self, const struct plan *plan)
{
    struct signature signature = signature_of(self->signature.symptom, plan);
    return findings_match(self->findings, &signature);
}

/* Proposes to remove the chunks that `is_chosen` marks, unless that gives no valid scenario, or one
 * that would fail for a reason that has been found already. */
static void propose_chunks(const struct pass *pass, const bool *is_chosen,
                           struct threshold threshold, experiment_list *experiments)
{
    AUTO_FREE bool *is_removed = memory_allocate(pass->reductions.units);
    memcpy(is_removed, pass->is_removed, pass->reductions.units);
    for (size_t place = 0; place < pass->open.count; place++)
        is_removed[pass->open.items[place]] = is_chosen[chunk_of(pass, place)];
    struct plan plan;
    bool is_valid =
        reductions_apply(&pass->base, &pass->reductions, is_removed, &plan) &&
        (!is_explained(pass->shrinker, &plan) || is_explained(pass->shrinker, &pass->base));
    if (!is_valid)
        threshold.tries = 0;
    propose(experiments, plan, threshold);
}

/* Marks each chunk that can go by itself, and gives their count. */
static size_t screen(const struct pass *pass, bool *can_go)
{
    struct shrinker *self = pass->shrinker;
    SCOPED(experiment_list_free) experiment_list experiments = {0};
    for (size_t chunk = 0; chunk < pass->chunks; chunk++) {
        can_go[chunk] = true;
        propose_chunks(pass, can_go, threshold_to_screen(self), &experiments);
        can_go[chunk] = false;
    }
    run_series(self, &self->series, &experiments);
    size_t count = 0;
    for (size_t chunk = 0; chunk < pass->chunks; chunk++) {
        can_go[chunk] = experiment_has_shown(&experiments.items[chunk]);
        count += can_go[chunk];
    }
    return count;
}

/* Tries to remove all that can go by themselves, then half of them and so on. Marks those that
 * went; or, if not even the first could, marks that one and gives false. */
static bool remove_together(const struct pass *pass, const bool *can_go, size_t count,
                            bool *is_chosen)
{
    for (; count; count /= 2) {
        for (size_t chunk = 0, taken = 0; chunk < pass->chunks; chunk++) {
            is_chosen[chunk] = can_go[chunk] && taken < count;
            taken += is_chosen[chunk];
        }
        SCOPED(experiment_list_free) experiment_list experiments = {0};
        propose_chunks(pass, is_chosen, threshold_to_adopt(pass->shrinker, pass->runs),
                       &experiments);
        if (adopt_first(pass->shrinker, &experiments) == 0)
            return true;
    }
    return false;
}

/* Gives whether anything was removed. */
static bool take_round(struct pass *pass)
{
    AUTO_FREE bool *can_go = memory_allocate(pass->chunks);
    AUTO_FREE bool *is_chosen = memory_allocate(pass->chunks);
    bool is_single = pass->chunks == pass->open.count;
    size_t count = screen(pass, can_go);
    bool has_reduced = remove_together(pass, can_go, count, is_chosen);
    size_t kept = 0;
    for (size_t place = 0; place < pass->open.count; place++) {
        size_t chunk = chunk_of(pass, place), unit = pass->open.items[place];
        pass->is_removed[unit] = has_reduced && is_chosen[chunk];
        bool is_needed = is_single && (is_chosen[chunk] || !can_go[chunk]);
        if (!pass->is_removed[unit] && !is_needed)
            pass->open.items[kept++] = unit;
    }
    pass->open.count = kept;
    return has_reduced;
}

/* `runs` is how often what is left must fail. Gives whether anything was removed. */
static bool reduce(struct shrinker *self, reducer *list_reductions, int runs)
{
    struct pass pass = {self, plan_copy(&self->plan), list_reductions(&self->plan), .runs = runs};
    pass.is_removed = memory_allocate(pass.reductions.units + 1);
    for (size_t unit = 0; unit < pass.reductions.units; unit++)
        VECTOR_PUSH(&pass.open, unit);
    bool has_reduced = false;
    for (size_t chunks = FEWEST_CHUNKS;
         pass.open.count && chunks <= MOST_CHUNKS && !is_interrupted(self);) {
        pass.chunks = pass.open.count <= MAX(SINGLY, chunks) ? pass.open.count : chunks;
        bool is_single = pass.chunks == pass.open.count;
        if (take_round(&pass))
            has_reduced = true;
        else if (!is_single)
            chunks *= 2;
    }
    plan_free(&pass.base);
    reductions_free(&pass.reductions);
    free(pass.is_removed);
    free(pass.open.items);
    return has_reduced;
}

/* The steps after the one at which it failed never ran. */
static struct plan truncated(const struct plan *plan, size_t last_step)
{
    struct plan result = plan_like(plan);
    size_t step = 0;
    VECTOR_EACH (line, &plan->lines) {
        bool is_step = (*line)->section == SECTION_STEPS;
        step += is_step;
        if (!is_step || step <= last_step)
            plan_share(&result, *line);
    }
    return result;
}

static bool confirm(struct shrinker *self)
{
    SCOPED(experiment_list_free) experiment_list experiments = {0};
    propose(&experiments, plan_copy(&self->plan), (struct threshold){.tries = CONFIRMATIONS});
    self->phase = "confirming";
    self->series.limit = 0;
    if (adopt_first(self, &experiments))
        return false;
    self->is_sure = experiments.items[0].failed == CONFIRMATIONS;
    size_t last_step = experiments.items[0].last_step;
    if (last_step + 1 < plan_steps(&self->plan))
        try_plan(self, truncated(&self->plan, last_step), 2);
    return true;
}

/* What the first steps create reads better as given. */
static void move_creations_to_given(struct shrinker *self)
{
    struct plan plan = plan_like(&self->plan);
    bool is_leading = true;
    VECTOR_EACH (each, &self->plan.lines) {
        struct line like = **each;
        is_leading &= like.section != SECTION_STEPS || text_is(line_verb(&like), "create");
        if (is_leading && like.section == SECTION_STEPS) {
            like.section = SECTION_GIVEN;
            plan_insert(&plan, plan.lines.count, &like, line_new_object(*each));
        } else {
            plan_share(&plan, *each);
        }
    }
    if (plan_steps(&plan) < plan_steps(&self->plan))
        try_plan(self, plan, 3);
    else
        plan_free(&plan);
}

/* A scenario that passes over nothing proves more when it passes. It can then afford to wait. */
static void make_strict(struct shrinker *self)
{
    struct plan plan = plan_like(&self->plan);
    plan.is_strict = true;
    VECTOR_EACH (line, &self->plan.lines) {
        AUTO_BUFFER json = {0};
        buffer_add(&json, (*line)->json);
        if (text_is(line_verb(*line), "await"))
            json_edit(&json, "await.within", NO_TEXT);
        AUTO_FREE char *fault = json_get_string(buffer_text(&json), "fault");
        if (text_ends(text_of(fault), MUST_FIRE)) {
            fault[strlen(fault) - strlen(MUST_FIRE)] = '\0';
            json_edit_string(&json, "fault", fault);
        }
        plan_insert(&plan, plan.lines.count, *line, buffer_text(&json));
    }
    try_plan(self, plan, 2);
}

static void shrink(struct shrinker *self, struct plan *before_waits)
{
    enum { LARGE = 40 };
    self->phase = "shrinking";
    reduce(self, reductions_of_segments, 2);
    /* A comparison of end states is fair only with its rests. And each plan that is tried needs
     * runs without faults of its own, which is too much for trimming fields. */
    if (!self->plan.role->canary) {
        reduce(self, reductions_of_givens, 2);
        *before_waits = plan_copy(&self->plan);
        make_strict(self);
        return;
    }
    for (int pass = 0; pass < MOST_PASSES; pass++) {
        bool has_reduced = false;
        if (self->plan.lines.count > LARGE)
            has_reduced = reduce(self, reductions_of_objects, 2);
        has_reduced |= reduce(self, reductions_of_actions, 2);
        if (!has_reduced)
            break;
    }
    reduce(self, reductions_of_fields, 2);
    reduce(self, reductions_of_details, 2);
    *before_waits = plan_copy(&self->plan);
    /* A wait may have been for a step's sake, and the step for the wait's. */
    if (reduce(self, reductions_of_waits, 5))
        reduce(self, reductions_of_actions, 5);
    move_creations_to_given(self);
    make_strict(self);
}

/* With the real deadline, and for as long as it takes. Keeps the plan if it does better. */
static void measure(struct shrinker *self, const struct plan *plan)
{
    struct signature signature = signature_of(self->signature.symptom, plan);
    AUTO_FREE char *name = signature_name(&signature, false);
    struct series series = {.name = name,
                            .symptom = signature.symptom.text,
                            .deadline = self->deadline,
                            .steady_runs = self->is_sure ? 0 : RUNS_AGAINST_CHANCE,
                            .keeps_files = true};
    SCOPED(experiment_list_free) experiment_list experiments = {0};
    propose(&experiments, plan_copy(plan), (struct threshold){.tries = MEASUREMENTS});
    self->phase = "measuring";
    run_series(self, &series, &experiments);
    if (is_interrupted(self))
        return;
    self->tries = MEASUREMENTS;
    if (experiments.items[0].failed > self->failed) {
        self->failed = experiments.items[0].failed;
        adopt(self, &experiments.items[0]);
    }
}

static struct plan with_wait(const struct plan *plan, size_t index)
{
    struct plan result = plan_copy(plan);
    plan_insert(&result, index, &(struct line){.section = SECTION_STEPS},
                TEXT("{\"wait\":\"1500ms\"}"));
    return result;
}

/* Looks for a surer plan: one with a wait put in, or with those that were taken out. */
static void stabilize(struct shrinker *self, const struct plan *before_waits)
{
    enum { RUNS = 5, MOST_PLACES = 16 };
    struct threshold threshold = {.needed = RUNS, .tries = RUNS};
    SCOPED(experiment_list_free) experiment_list experiments = {0};
    size_t count = self->plan.lines.count;
    for (size_t i = count - MIN(count, MOST_PLACES); i <= count; i++)
        if (i == count || self->plan.lines.items[i]->section == SECTION_STEPS)
            propose(&experiments, with_wait(&self->plan, i), threshold);
    propose(&experiments, plan_copy(before_waits), threshold);
    self->phase = "steadying";
    self->series.limit += 10 * SECOND;
    run_series(self, &self->series, &experiments);
    VECTOR_EACH (experiment, &experiments)
        if (experiment_has_shown(experiment) && self->failed < GOOD_RATE)
            measure(self, &experiment->plan);
}

static bool run_with(struct shrinker *self, nanoseconds deadline)
{
    AUTO_PLAN before_waits = {0};
    self->series = (struct series){.name = self->signature.symptom.text,
                                   .symptom = self->signature.symptom.text,
                                   .deadline = deadline};
    if (!confirm(self))
        return false;
    shrink(self, &before_waits);
    measure(self, &self->plan);
    if (self->failed < GOOD_RATE && (self->failed || self->is_sure))
        stabilize(self, &before_waits);
    return self->failed || is_interrupted(self);
}

bool shrinker_run(struct shrinker *self)
{
    nanoseconds deadline = self->deadline;
    AUTO_PLAN original = plan_copy(&self->plan);
    bool is_hasty =
        !self->skips && signature_is_slow(&self->signature) && deadline > HASTY_DEADLINE;
    bool has_shown = run_with(self, is_hasty ? HASTY_DEADLINE : deadline);
    /* Haste may have led to a plan after which the subject is only slow. */
    if (is_hasty && self->tries && !has_shown) {
        struct plan again = plan_copy(&original);
        plan_replace(&self->plan, &again);
        self->tries = 0;
        has_shown = run_with(self, deadline);
    }
    /* What failed with too short a deadline, and was never measured, proves nothing. */
    has_shown &= self->failed || !is_hasty;
    if (!has_shown)
        plan_replace(&self->plan, &original);
    self->signature = signature_of(self->signature.symptom, &self->plan);
    return has_shown;
}
