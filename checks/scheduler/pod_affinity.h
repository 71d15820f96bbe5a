/* Required affinity to other pods. */
#pragma once

#include "checks/scheduler/rule.h"

extern const struct rule pod_affinity_rule;
