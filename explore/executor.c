#include "explore/executor.h"

#include "checks/verdict/verdict.h"
#include "common/base/random.h"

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
};

void experiment_list_free(experiment_list *experiments)
{
    VECTOR_EACH (experiment, experiments) {
        plan_free(&experiment->plan);
        verdict_free(&experiment->verdict);
    }
    free(experiments->items);
    *experiments = (experiment_list){0};
}

static bool is_decided(const struct experiment *experiment)
{
    int spared = experiment->ended - experiment->failed;
    return experiment->needed ? experiment->failed >= experiment->needed ||
                                    spared > experiment->tries - experiment->needed
                              : experiment->ended == experiment->tries;
}

static void record(struct experiment *experiment, const struct series *series,
                   const struct worker *worker)
{
    const struct verdict *verdict = &worker->trial->verdict;
    experiment->ended++;
    if (!string_equal(signature_symptom(verdict).text, series->symptom))
        return;
    if (!experiment->failed++)
        experiment->verdict = verdict_copy(verdict);
    experiment->longest = MAX(experiment->longest, verdict->duration);
    experiment->last_step = MAX(experiment->last_step, worker->step);
}

static void on_end(void *context, const struct worker *worker)
{
    struct turn *turn = context;
    struct executor *executor = turn->executor;
    struct job *job = (struct job *)worker->trial;
    if (job->experiment) {
        record(job->experiment, turn->series, worker);
    } else {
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
        random_mix(options.run.harness.api.seed, executor->starts++) % 1000000000;
    const struct series *series = job->experiment ? turn->series : NULL;
    options.notes_orders = !series;
    if (series)
        options.run.judge.deadline = series->deadline;
    struct error error;
    job->trial.scenario = plan_read(plan, name, &error);
    if (job->trial.scenario &&
        pool_start(&executor->pool, &job->trial, options, series ? series->output : NULL, &error))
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
    if ((turn->series && executor->searching >= executor->pool.jobs / 2) ||
        !executor->search.next(executor->search.context, &plan, &name, &token))
        return false;
    struct job *job = NEW(struct job);
    job->token = token;
    executor->searching++;
    start(turn, job, plan, name);
    return true;
}

/* Each gets its first try before any gets its second, which may then be needless. */
static bool start_experiment(struct turn *turn)
{
    struct experiment *chosen = NULL;
    if (turn->series)
        VECTOR_EACH (experiment, turn->experiments)
            if (experiment->started < experiment->tries && !is_decided(experiment) &&
                (!chosen || experiment->started < chosen->started))
                chosen = experiment;
    if (!chosen)
        return false;
    struct job *job = NEW(struct job);
    job->experiment = chosen;
    job->trial.round = ++chosen->started;
    start(turn, job, &chosen->plan, turn->series->name);
    return true;
}

static void cancel_needless(const struct turn *turn)
{
    VECTOR_EACH (worker, &turn->executor->pool.workers) {
        const struct experiment *experiment = ((struct job *)worker->trial)->experiment;
        if (experiment &&
            (is_decided(experiment) ||
             (worker->ready && time_monotonic() - worker->ready > turn->series->limit)))
            worker_cancel(worker);
    }
}

static void take_turn(struct turn *turn)
{
    struct executor *executor = turn->executor;
    /* The count is bounded for the sake of runs that cannot start, and so never fill the pool. */
    for (size_t i = 0; i < executor->pool.jobs; i++) {
        if (executor_has_stopped(executor) || !pool_has_room(&executor->pool))
            break;
        if (!(executor->starts % SEARCH_SHARE == 0 && start_search(turn)) &&
            !start_experiment(turn) && !start_search(turn))
            break;
    }
    executor->search.on_turn(executor->search.context);
    if (executor->pool.workers.count)
        pool_listen(&executor->pool, on_end, turn);
}

void executor_turn(struct executor *executor)
{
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
            (!is_decided(experiment) && !executor_has_stopped(turn->executor)))
            return true;
    return false;
}

void executor_run(struct executor *executor, const struct series *series,
                  experiment_list *experiments)
{
    struct turn turn = {executor, series, experiments};
    executor->search.before_series(executor->search.context);
    while (is_busy(&turn)) {
        take_turn(&turn);
        cancel_needless(&turn);
    }
}
