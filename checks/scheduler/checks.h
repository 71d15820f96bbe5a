/* A scheduler's checks. A new one is a line in checks.c. */
#pragma once

#include "checks/check.h"

extern const struct check_set scheduler_checks;
