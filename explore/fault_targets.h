/* Actions that aim faults at the moments of a recording that matter to a role. */
#pragma once

#include "explore/builder.h"

extern const struct action scheduler_fault_targets[], collector_fault_targets[];
