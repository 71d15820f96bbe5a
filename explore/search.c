#include "explore/search.h"

#include "checks/verdict/explanation.h"
#include "explore/triage.h"

#include <inttypes.h>

/* If so many runs prove nothing before one proves anything, the rest would do no better. */
enum { HOPELESS = 6 };

struct search {
    const struct search_options *options;
    struct planner *planner;
    struct findings *findings;
    struct executor executor;
    struct progress_log progress;
    struct triage triage;
    int64_t started;
};

struct planned_run {
    int64_t number;
    char *name;
    struct plan plan;
    struct plan_seed seed;
};

/* Shards take turns at the numbers. */
static int64_t next_number(const struct search *self)
{
    return self->options->suite->shard + self->started * self->options->suite->shards;
}

static bool is_hopeless(const struct search *self)
{
    const struct findings *findings = self->findings;
    return findings->inconclusive >= HOPELESS && !findings->passed && !findings->failed;
}

static bool wants_more_runs(const struct search *self)
{
    const struct search_options *options = self->options;
    return !self->executor.pool.is_interrupted && !triage_has_enough(&self->triage) &&
           !is_hopeless(self) && !planner_is_exhausted(self->planner) &&
           (!options->runs || next_number(self) <= options->runs) &&
           (!options->duration || progress_elapsed(&self->progress) < options->duration);
}

/* A sweep's next runs would only slow down the shrinking of what may end it. */
static bool awaits_last_finding(const struct search *self)
{
    return self->planner->sweep && self->triage.shrinker &&
           self->triage.confirmed + 1 == self->options->most_findings;
}

static bool next_run(void *context, const struct plan **plan, const char **name, void **token)
{
    struct search *self = context;
    if (!wants_more_runs(self) || awaits_last_finding(self))
        return false;
    struct planned_run *run = NEW(struct planned_run);
    run->number = next_number(self);
    run->name = string_format("run %" PRId64, run->number);
    run->plan = planner_next(self->planner, (uint64_t)run->number, &run->seed);
    self->started++;
    *plan = &run->plan;
    *name = run->name;
    *token = run;
    return true;
}

static void count_run(struct search *self, const struct planned_run *run,
                      const struct verdict *verdict)
{
    struct findings *findings = self->findings;
    planner_learn(self->planner, &run->seed, verdict);
    switch (verdict->outcome) {
    case VERDICT_PASS:
        findings->passed++;
        break;
    case VERDICT_FAIL:
        findings->failed++;
        triage_add(&self->triage, run->number, &run->plan, verdict);
        break;
    case VERDICT_INCONCLUSIVE:
        if (!findings->inconclusive)
            findings->inconclusive_reason = verdict_gist(verdict);
        findings->inconclusive++;
        break;
    case VERDICT_SKIPPED:
        break;
    }
}

static void on_run_end(void *context, void *token, const struct verdict *verdict)
{
    struct planned_run *run = token;
    if (verdict)
        count_run(context, run, verdict);
    plan_free(&run->plan);
    free(run->name);
    free(run);
}

static void show_progress(struct search *self)
{
    const struct shrinker *shrinker = self->triage.shrinker;
    AUTO_BUFFER line = {0};
    buffer_printf(&line,
                  "%.0fs: %" PRId64 " runs, %" PRId64 " failed, %zu orders, %" PRId64 " found",
                  time_seconds(progress_elapsed(&self->progress)), findings_runs(self->findings),
                  self->findings->failed, self->planner->orders.count, self->triage.confirmed);
    if (shrinker)
        buffer_printf(&line, "; %s %s, %zu lines", shrinker->phase,
                      shrinker->signature.symptom.text, shrinker->plan.lines.count + 1);
    progress_show(&self->progress, line.data);
}

static void on_turn(void *context)
{
    struct search *self = context;
    if (triage_has_enough(&self->triage) || is_hopeless(self))
        executor_cancel_search(&self->executor);
    show_progress(self);
}

static void before_series(void *context)
{
    struct search *self = context;
    triage_quick_failures(&self->triage);
}

bool search_run(const struct search_options *options, struct planner *planner,
                struct findings *findings, struct error *error)
{
    struct search self = {.options = options, .planner = planner, .findings = findings};
    self.executor =
        (struct executor){.options = options->suite->scenario_run,
                          .search = {next_run, on_run_end, on_turn, before_series, &self},
                          .scratch = options->scratch};
    self.progress.pool = &self.executor.pool;
    self.triage = (struct triage){.executor = &self.executor,
                                  .planner = planner,
                                  .findings = findings,
                                  .progress = &self.progress,
                                  .error = error,
                                  .most_findings = options->most_findings};
    pool_open(&self.executor.pool, (size_t)options->suite->jobs);
    progress_say(&self.progress, "exploring with seed %" PRIu64, planner->seed);
    while (wants_more_runs(&self) || self.executor.searching || self.triage.queue.count) {
        if (self.triage.queue.count)
            triage_next(&self.triage);
        else
            executor_turn(&self.executor);
    }
    pool_close(&self.executor.pool);
    triage_free(&self.triage);
    findings->orders = (int64_t)planner->orders.count;
    findings->seconds = time_seconds(progress_elapsed(&self.progress));
    findings->is_cut_short = self.executor.pool.is_interrupted;
    return !self.triage.has_write_error;
}
