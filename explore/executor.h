/* Runs plans side by side: the experiments of whoever is shrinking, and the search in between. */
#pragma once

#include "explore/signature.h"
#include "scenario/suite/pool.h"

/* A plan that is run until it is known whether it shows a symptom often enough. Its list owns the
 * plan and the verdict. */
struct experiment {
    struct plan plan;
    int tries, needed; /* with `needed` 0, all the tries are run */

    int started, ended, failed;
    nanoseconds longest;    /* that a failure took to show */
    size_t last_step;       /* that a failure needed */
    struct verdict verdict; /* of the first failure */
};
typedef VECTOR(struct experiment) experiment_list;
void experiment_list_free(experiment_list *experiments);

static inline bool experiment_has_shown(const struct experiment *experiment)
{
    return experiment->failed >= MAX(experiment->needed, 1);
}

struct series {
    const char *name, *symptom;
    nanoseconds deadline; /* of the checks */
    nanoseconds limit;    /* after which a run that has not failed is given up; or NEVER */
    const char *output;   /* where failures leave their files, or NULL */
};

/* The search. `next` gives false while it has no plan to offer; what it stores in `*token` comes
 * back to `on_end`, even if the run could not start. The plan, the name and the verdict are
 * borrowed, and a cancelled run has no verdict. `before_series` is called while no experiment is
 * under way, and may run others first.
 */
struct search {
    bool (*next)(void *context, const struct plan **plan, const char **name, void **token);
    void (*on_end)(void *context, void *token, const struct verdict *verdict);
    void (*on_turn)(void *context);
    void (*before_series)(void *context);
    void *context;
};

struct executor {
    struct pool pool;
    struct scenario_run_options options;
    struct search search;
    size_t searching; /* runs of the search that have not ended */
    uint64_t starts;
    bool is_closed; /* nothing more is wanted of it */
};

static inline bool executor_has_stopped(const struct executor *executor)
{
    return executor->is_closed || executor->pool.is_interrupted;
}

/* Lets the search go on for a moment. */
void executor_turn(struct executor *executor);

/* Asks the runs of the search to stop. */
void executor_cancel_search(struct executor *executor);

/* Returns once each experiment is decided, or the executor has stopped. */
void executor_run(struct executor *executor, const struct series *series,
                  experiment_list *experiments);
