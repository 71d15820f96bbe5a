/* Plans that are run until it is known whether they show a symptom often enough. Nothing here runs
 * one: that is for a runner. */
#pragma once

#include "explore/signature.h"

/* How many runs must fail, of how many. With `needed` 0, all the tries are run. */
struct threshold {
    int needed, tries;
};

/* Its list owns the plan and the verdict. failed <= ended <= started <= threshold.tries. */
struct experiment {
    struct plan plan;
    struct threshold threshold;

    int started, ended, failed;
    nanoseconds longest; /* that a failure took to show */
    nanoseconds longest_pass;
    size_t last_step;       /* that a failure needed */
    struct verdict verdict; /* of the first failure */
};
typedef VECTOR(struct experiment) experiment_list;
void experiment_list_free(experiment_list *experiments);

/* Whether more runs could not change what `experiment_has_shown` says, or none is left. */
bool experiment_is_decided(const struct experiment *experiment);

bool experiment_has_shown(const struct experiment *experiment);

/* Chooses the experiment that gets the next run, and counts that as started. Gives NULL if none
 * needs one. */
struct experiment *experiment_list_start_next(experiment_list *experiments);

/* Counts a run that has ended at that step. Only a failure with the symptom counts as one. */
void experiment_record(struct experiment *experiment, const char *symptom,
                       const struct verdict *verdict, size_t step);

/* What the experiments that are run together have in common. */
struct series {
    const char *name, *symptom;
    nanoseconds deadline; /* of the checks */
    nanoseconds limit;    /* after which a run that has not failed is given up; 0 for never */
    size_t steady_runs;   /* see scenario/scenario_run.h */
    bool is_on_real_time;
    bool must_skip;   /* a run that turns out to be on real time is given up */
    bool keeps_files; /* the verdict of a failure names a tape, a log and a report */
};

struct experiment_runner {
    /* Returns once each experiment is decided, or the runner has stopped. */
    void (*run)(void *context, const struct series *series, experiment_list *experiments);
    bool (*has_stopped)(const void *context);
    void *context;
};
