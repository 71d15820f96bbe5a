/* The checks that judge a collector's deletion. */
#pragma once

#include "checks/judge.h"

extern const struct check owned_objects_survive_check, no_stale_delete_check;
