/* Confirms that a plan fails, makes it as small as it can, and measures how surely that fails.
 *
 * Many reductions are tried at once, with a run each. Those after which the failure stayed are then
 * made together, and that must fail several times, lest luck lead to a plan that fails only by
 * luck. Steps that only wait go last and are held to more, since they are what makes a failure
 * sure. */
#pragma once

#include "explore/experiment.h"
#include "explore/findings.h"

enum { GOOD_RATE = 9 }; /* of ten runs */

/* Set the first six members. It takes the plan, and borrows the rest. */
struct shrinker {
    struct experiment_runner runner;
    nanoseconds deadline;            /* of the checks */
    bool skips;                      /* the subject's idle time costs nothing */
    struct plan plan;                /* the smallest so far */
    struct signature signature;      /* its causes follow the plan */
    const struct findings *findings; /* which the plan must not come to be explained by */

    const char *phase; /* for whoever shows progress */

    int failed, tries;      /* how the final plan did; no tries if that was interrupted */
    struct verdict verdict; /* of one of those failures */

    struct series series;
    bool is_sure; /* the plan failed every time that it was confirmed */
};

/* Gives false if the failure does not show again. An interruption leaves the best plan so far. */
bool shrinker_run(struct shrinker *self);

void shrinker_free(struct shrinker *self);
