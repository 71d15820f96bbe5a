/* Makes a scenario's runs without faults, side by side.
 *
 * With a `clean_folder` in the options their logs are kept there, a file for each script, so that
 * all the runs of a sweep share them. Whoever holds the file's lock adds what is missing. */
#pragma once

#include "scenario/clean_script.h"
#include "scenario/scenario_run.h"

/* Brings `logs`, which has only runs of this script, to at least `count`. It gets any more that are
 * kept too. A log may tell of a problem; see run_log.h. Fails if a signal has come. */
bool clean_runs_obtain(struct scenario *scenario, struct scenario_run_options options,
                       const script *steps, size_t count, string_list *logs);

/* A sentence on the first of the logs that has a problem; or NULL. The caller frees it. */
char *clean_runs_explain_problem(const string_list *logs);
