#include "checks/gc/checks.h"

#include "checks/any/alive.h"
#include "checks/any/retries.h"
#include "checks/gc/agents.h"
#include "checks/gc/finalizers.h"
#include "checks/gc/orphans.h"
#include "checks/gc/survival.h"
#include "checks/ownership.h"

static const struct check *const checks[] = {
    &alive_check,
    &owned_objects_survive_check,
    &orphans_collected_check,
    &no_retry_loop_check,
    &no_stale_delete_check,
    &orphaned_objects_survive_check,
    &deletions_finish_check,
    NULL,
};

const struct check_set gc_checks = {
    .checks = checks,
    .fingerprint = ownership_fingerprint,
    .is_heartbeat = ownership_is_heartbeat,
    .start = agents_start,
    .stop = agents_stop,
    .explain_blindness = agents_explain_blindness,
};
