/* Workloads for a scheduler: a few small nodes that fill up, and pods whose names are used again.
 *
 * The model does not know where the subject puts a pod. It need not be right: a step that turns out
 * to be impossible is passed over. */
#pragma once

#include "explore/builder.h"

extern const struct workload scheduler_workload;
