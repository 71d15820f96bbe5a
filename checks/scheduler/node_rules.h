/* The rules that look at the node alone. */
#pragma once

#include "checks/scheduler/rule.h"

#define REFUSABLE_NODES "the pod fits only on nodes that some schedulers refuse"

extern const struct rule cordon_rule, taints_rule, node_selector_rule, node_affinity_rule;

/* It never says no. */
extern const struct rule node_health_rule;
