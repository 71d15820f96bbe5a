/* The checks that hold for any controller, whatever it is for. */
#pragma once

#include "checks/check.h"

extern const struct check_set controller_checks;
