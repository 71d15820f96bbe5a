/* A plan as a scenario that can be run. */
#pragma once

#include "explore/plan.h"
#include "scenario/scenario.h"

/* The caller frees it. Gives NULL if the plan is no valid scenario. */
struct scenario *plan_to_scenario(const struct plan *plan, const char *name, struct error *error);

/* Leaves out the lines that make no sense without others that are gone, such as the end of a fault
 * that never starts. Fails if there are many. */
bool plan_repair(struct plan *plan);
