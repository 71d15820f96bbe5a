/* A controller's workload, from the user's scenario or manifests, as a plan that has no faults.
 *
 * Each step that changes objects starts a segment, and those are numbered from 1. Files that the
 * workload names are taken in, so that a finding runs from any folder. */
#pragma once

#include "explore/plan.h"
#include "scenario/scenario.h"

/* Whether `path` names one, and not a tape. */
bool workload_is_file(const char *path);

/* Adds to `plan`, which the caller frees even after a failure. `*deadline` becomes the scenario's,
 * if it has one. */
bool workload_read(const char *path, struct plan *plan, nanoseconds *deadline, struct error *error);

/* Makes a workload of the plan of a recording. */
void workload_adapt(struct plan *plan);
