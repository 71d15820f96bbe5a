#include "checks/scheduler/checks.h"

#include "checks/any/alive.h"
#include "checks/any/retries.h"
#include "checks/scheduler/fingerprint.h"
#include "checks/scheduler/fitting.h"
#include "checks/scheduler/gangs.h"
#include "checks/scheduler/placement.h"
#include "checks/scheduler/preemption.h"
#include "checks/scheduler/requests.h"
#include "checks/scheduler/room.h"
#include "checks/scheduler/rule_checks.h"
#include "checks/scheduler/scheduler_name.h"

static const struct check *const checks[] = {
    &alive_check,
    &no_overcommit_check,
    &no_bind_to_deleted_node_check,
    &fitting_pod_binds_check,
    &respects_cordon.check,
    &respects_taints.check,
    &respects_node_selector.check,
    &respects_node_affinity.check,
    &respects_pod_affinity.check,
    &respects_anti_affinity.check,
    &respects_spread.check,
    &respects_host_ports.check,
    &respects_volume_affinity.check,
    &respects_single_pod_claim.check,
    &respects_gates_check,
    &respects_scheduler_name_check,
    &respects_priority_check,
    &respects_preemption_policy_check,
    &no_needless_eviction_check,
    &no_retry_loop_check,
    NULL,
};

const struct check_set scheduler_checks = {
    .checks = checks,
    .collections = "pods,nodes," LOOKED_UP "," GANG_COLLECTIONS,
    .fingerprint = scheduler_fingerprint,
    .counts_hidden = true,
    .is_heartbeat = scheduler_is_heartbeat,
    .start = placement_start,
    .forget = placement_forget,
    .stop = placement_stop,
    .explain_silence = placement_explain_silence,
};
