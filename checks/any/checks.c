#include "checks/any/checks.h"

#include "checks/any/alive.h"
#include "checks/any/retries.h"

static const struct check *const checks[] = {
    &alive_check,
    &no_retry_loop_check,
    NULL,
};

const struct check_set controller_checks = {
    .checks = checks,
    .collections = "",
};
