/* no-overcommit: a bind must not put more on a node than it has. */
#pragma once

#include "checks/judge.h"

extern const struct check no_overcommit_check;
