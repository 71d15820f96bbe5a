/* The checks of a subject whose job kubetape does not know. A new one is a line in checks.c. */
#pragma once

#include "checks/check.h"

extern const struct check_set controller_checks;
