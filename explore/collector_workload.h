/* Workloads for a garbage collector: chains of owners across kinds and scopes.
 *
 * An object is owned only by older ones, so there are no cycles. The model takes it that the
 * subject collects at once. Where it has not, a step may be impossible, and is passed over. */
#pragma once

#include "explore/builder.h"

extern const struct workload collector_workload;
