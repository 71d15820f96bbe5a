/* The workload of each role. No other code of explore asks which role it has. */
#pragma once

#include "explore/builder.h"

/* NULL if the role cannot be explored. */
const struct workload *workloads_find(const struct role *role);
