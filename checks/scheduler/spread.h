/* Topology spread constraints that say `DoNotSchedule`. */
#pragma once

#include "checks/scheduler/rule.h"

extern const struct rule spread_rule;
