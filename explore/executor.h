/* Runs plans side by side: the experiments of whoever is shrinking, and the search in between. */
#pragma once

#include "explore/experiment.h"
#include "scenario/suite/pool.h"

/* How the executor gets the runs of the search, and gives them back. */
struct search_hooks {
    /* Gives false while it has no plan to offer. The plan and the name are borrowed. */
    bool (*next)(void *context, const struct plan **plan, const char **name, void **token);
    /* Called once for each token, even if its run could not start. The verdict is borrowed, and is
     * NULL if the run was cancelled. */
    void (*on_end)(void *context, void *token, const struct verdict *verdict);
    void (*on_turn)(void *context);
    /* Called while no experiment is under way. It may run others first. */
    void (*before_series)(void *context);
    void *context;
};

/* Set the options, the hooks and the folder, and open the pool. */
struct executor {
    struct pool pool;
    struct scenario_run_options options;
    struct search_hooks search;
    const char *scratch; /* the folder for the files of failures; borrowed */
    size_t searching;    /* runs of the search that have not ended */
    uint64_t starts;
    bool has_skipped; /* some run has skipped time, with nothing in its way */
    bool is_in_series;
    bool is_closed; /* nothing more is wanted of it */
};

/* Lets the search go on for a moment. */
void executor_turn(struct executor *executor);

/* Asks the runs of the search to stop. */
void executor_cancel_search(struct executor *executor);

/* It borrows the executor. The search goes on beside its experiments. */
struct experiment_runner executor_runner(struct executor *executor);
