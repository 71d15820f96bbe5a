/* fitting-pod-binds: a pod that surely fits must be bound within the deadline. */
#pragma once

#include "checks/judge.h"

extern const struct check fitting_pod_binds_check;
