/* The checks that a bind keeps a rule of fit.h, one for each rule. */
#pragma once

#include "checks/scheduler/fit.h"

struct rule_check {
    struct check check;
    enum rule_id rule;
};

extern const struct rule_check respects_cordon, respects_taints, respects_node_selector,
    respects_node_affinity, respects_pod_affinity, respects_anti_affinity, respects_spread,
    respects_host_ports, respects_volume_affinity, respects_single_pod_claim;
