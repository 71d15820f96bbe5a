#include "explore/executor.h"

#include "common/base/random.h"
#include "explore/plan_scenario.h"

#include <assert.h>
#include <inttypes.h>

/* While experiments wait, the search gets one start in so many, and half of the jobs. */
enum { SEARCH_SHARE = 4 };

/* A worker knows it by its first member. */
struct job {
    struct trial trial;
    struct experiment *experiment; /* NULL for one of the search */
    void *token;
};

struct turn {
    struct executor *executor;
    const struct series *series; /* NULL if there are no experiments */
    experiment_list *experiments;
    const char *output; /* where their failures leave files, or NULL */
};

static bool has_stopped(const void *context)
{
    const struct executor *executor = context;
    return executor->is_closed || executor->pool.is_interrupted;
}

static void on_end(void *context, const struct worker *worker)
{
    struct turn *turn = context;
    struct executor *executor = turn->executor;
    struct job *job = (struct job *)worker->trial;
    executor->has_skipped |= job->trial.verdict.skipped && !job->trial.verdict.real_time_reason;
    if (job->experiment) {
        experiment_record(job->experiment, turn->series->symptom, &job->trial.verdict,
                          worker->step);
    } else {
        assert(executor->searching > 0);
        executor->searching--;
        executor->search.on_end(executor->search.context, job->token,
                                worker->is_cancelled ? NULL : &job->trial.verdict);
    }
    scenario_free(job->trial.scenario);
    verdict_free(&job->trial.verdict);
    free(job);
}

static void start(struct turn *turn, struct job *job, const struct plan *plan, const char *name)
{
    struct executor *executor = turn->executor;
    struct scenario_run_options options = executor->options;
    /* A scenario that is run later gets a seed of its own, so no rate may rest on one. */
    options.run.harness.api.seed =
        random_mix(options.run.harness.api.seed, executor->starts) % 1000000000;
    executor->starts++;
    const struct series *series = job->experiment ? turn->series : NULL;
    options.notes_orders = !series;
    if (series) {
        options.run.judge.deadline = series->deadline;
        options.limit = series->limit;
        options.steady_runs = series->steady_runs;
        if (series->is_on_real_time)
            options.run.harness.clock = CLOCK_CHOICE_REAL;
    }
    struct error error;
    job->trial.scenario = plan_to_scenario(plan, name, &error);
    if (job->trial.scenario &&
        pool_start(&executor->pool, &job->trial, options, series ? turn->output : NULL, &error))
        return;
    job->trial.verdict = verdict_without_run(name, VERDICT_INCONCLUSIVE, error.message);
    on_end(turn, &(struct worker){.trial = &job->trial});
}

static bool start_search(struct turn *turn)
{
    struct executor *executor = turn->executor;
    const struct plan *plan;
    const char *name;
    void *token;
    if ((turn->series && executor->searching >= pool_width(&executor->pool) / 2) ||
        !executor->search.next(executor->search.context, &plan, &name, &token))
        return false;
    struct job *job = NEW(struct job);
    job->token = token;
    executor->searching++;
    start(turn, job, plan, name);
    return true;
}

static bool start_experiment(struct turn *turn)
{
    struct experiment *chosen = turn->series ? experiment_list_start_next(turn->experiments) : NULL;
    if (!chosen)
        return false;
    struct job *job = NEW(struct job);
    job->experiment = chosen;
    job->trial.round = chosen->started;
    start(turn, job, &chosen->plan, turn->series->name);
    return true;
}

static bool start_any(struct turn *turn)
{
    bool is_turn_of_search = turn->executor->starts % SEARCH_SHARE == 0;
    if (is_turn_of_search && start_search(turn))
        return true;
    if (start_experiment(turn))
        return true;
    return start_search(turn);
}

static void cancel_needless(const struct turn *turn)
{
    VECTOR_EACH (worker, &turn->executor->pool.workers) {
        const struct experiment *experiment = ((struct job *)worker->trial)->experiment;
        if (experiment &&
            (experiment_is_decided(experiment) || (turn->series->must_skip && !worker->skips)))
            worker_cancel(worker);
    }
}

static void take_turn(struct turn *turn)
{
    struct executor *executor = turn->executor;
    /* The count is bounded for the sake of runs that cannot start, and so never fill the pool. */
    for (size_t i = 0; i < executor->pool.jobs; i++) {
        if (has_stopped(executor) || !pool_has_room(&executor->pool))
            break;
        if (!start_any(turn))
            break;
    }
    executor->search.on_turn(executor->search.context);
    if (executor->pool.workers.count)
        pool_listen(&executor->pool, on_end, turn);
}

void executor_turn(struct executor *executor)
{
    assert(!executor->is_in_series);
    take_turn(&(struct turn){.executor = executor});
}

void executor_cancel_search(struct executor *executor)
{
    VECTOR_EACH (worker, &executor->pool.workers)
        if (!((struct job *)worker->trial)->experiment)
            worker_cancel(worker);
}

static bool is_busy(const struct turn *turn)
{
    VECTOR_EACH (experiment, turn->experiments)
        if (experiment->started > experiment->ended ||
            (!experiment_is_decided(experiment) && !has_stopped(turn->executor)))
            return true;
    return false;
}

static void run_series(void *context, const struct series *series, experiment_list *experiments)
{
    struct executor *executor = context;
    assert(!executor->is_in_series);
    executor->search.before_series(executor->search.context);
    AUTO_FREE char *output = NULL;
    if (series->keeps_files)
        output = string_format("%s/%" PRIu64, executor->scratch, executor->starts);
    struct turn turn = {executor, series, experiments, output};
    executor->is_in_series = true;
    while (is_busy(&turn)) {
        take_turn(&turn);
        cancel_needless(&turn);
    }
    executor->is_in_series = false;
}

struct experiment_runner executor_runner(struct executor *executor)
{
    return (struct experiment_runner){run_series, has_stopped, executor};
}
