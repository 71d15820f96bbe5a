/* respects-scheduler-name: a pod that names another scheduler must be left alone.
 *
 * One program may answer to several names, as kube-scheduler does with several profiles. So a bind
 * of such a pod proves nothing, unless the name is NOBODY. To find out, kubetape then creates a pod
 * with that name. */
#pragma once

#include "checks/judge.h"

#define NOBODY "kubetape-nobody"

extern const struct check respects_scheduler_name_check;
