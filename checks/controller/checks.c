#include "checks/controller/checks.h"

#include "checks/any/alive.h"
#include "checks/any/retries.h"
#include "checks/controller/convergence.h"
#include "checks/controller/fights.h"
#include "checks/controller/finalizers.h"
#include "checks/controller/loops.h"
#include "checks/controller/successors.h"

static const struct check *const checks[] = {
    &alive_check,
    &no_retry_loop_check,
    &goes_quiet_check,
    &no_field_fight_check,
    &finalizers_come_off_check,
    &successors_survive_check,
    &converges_check,
    NULL,
};

const struct check_set controller_checks = {
    .checks = checks,
    .collections = "",
};
