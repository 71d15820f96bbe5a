#include "checks/scheduler/checks.h"

#include "checks/any/alive.h"
#include "checks/any/retries.h"
#include "checks/scheduler/binds.h"
#include "checks/scheduler/fitting.h"
#include "checks/scheduler/placement.h"

static const struct check *const checks[] = {
    &alive_check,
    &no_overcommit_check,
    &no_bind_to_deleted_node_check,
    &fitting_pod_binds_check,
    &no_retry_loop_check,
    NULL,
};

const struct check_set scheduler_checks = {
    .checks = checks,
    .collections = "pods,nodes",
    .fingerprint = placement_fingerprint,
    .counts_hidden = true,
    .start = placement_start,
    .forget = placement_forget,
    .stop = placement_stop,
    .explain_silence = placement_explain_silence,
};
