/* The checks on a collector's own finalizers. */
#pragma once

#include "checks/judge.h"

extern const struct check orphaned_objects_survive_check, deletions_finish_check;
