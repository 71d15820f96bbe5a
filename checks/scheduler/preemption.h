/* The checks that judge the subject's eviction of a pod. */
#pragma once

#include "checks/judge.h"

extern const struct check respects_priority_check, respects_preemption_policy_check,
    no_needless_eviction_check;
