/* Required anti-affinity, both ways: the pod's own, and that of the pods which are there. */
#pragma once

#include "checks/scheduler/rule.h"

extern const struct rule anti_affinity_rule;
