/* Rollouts, and what autoscalers measure. */
#pragma once

#include "fakeapi/validation/validator.h"

part_check check_deployment_rollout, check_daemon_set_rollout, check_autoscaler_spec,
    check_old_autoscaler_spec, check_metric;
