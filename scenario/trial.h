/* Gives a scenario its verdict. That takes one run, unless its `heal` compares end states.
 *
 * Then three runs without faults come first. A difference from those may yet be fair: a value may
 * be chosen by chance, depend on the time, or on whether two changes were seen one by one. So
 * before it counts, more such runs try to reach it. */
#pragma once

#include "scenario/scenario_run.h"

/* The caller frees the verdict. */
struct verdict trial_run(struct scenario *scenario, struct scenario_run_options options);
