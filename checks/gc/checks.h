/* A garbage collector's checks. A new one is a line in checks.c. */
#pragma once

#include "checks/check.h"

extern const struct check_set gc_checks;
