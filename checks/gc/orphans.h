/* orphans-collected: an object whose owners are gone must go within the deadline. */
#pragma once

#include "checks/judge.h"

extern const struct check orphans_collected_check;
