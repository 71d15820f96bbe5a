/* What a tape tells of the work that a controller was given. Its workloads are never made up. */
#pragma once

#include "explore/builder.h"

extern const struct workload controller_workload;
