/* Drives a run of the engine by a scenario's steps. */
#pragma once

#include "scenario/scenario.h"

struct scenario_run_options {
    struct run_options run; /* the scenario supplies the role, the extender and the controllers */
    double patience;        /* the factor on every deadline */
    nanoseconds limit;      /* after which its steps are given up, inconclusive; 0 for never */
    bool notes_orders;      /* in the verdict's "orders"; see orders.h */
    /* Told of each step as it starts, counted from 1. The first means that the subject is ready.
     * Its context is the run's. It may be NULL. */
    void (*on_step)(void *context, size_t number);

    /* For a scenario that compares end states. */
    size_t jobs;              /* how many runs without faults may go at once */
    size_t steady_runs;       /* how many must fail to reach a difference, if more than the usual */
    const char *clean_folder; /* see clean_runs.h; or NULL */
    const script *script;     /* of such a run; NULL for the scenario's own steps */
    struct comparing *comparing;
};

/* That of its checks. */
nanoseconds scenario_run_deadline(const struct scenario *scenario,
                                  const struct scenario_run_options *options);

/* The caller frees the verdict. The scenario's steps keep count, so one run uses it at a time. */
struct verdict scenario_run(struct scenario *scenario, struct scenario_run_options options);
