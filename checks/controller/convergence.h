/* `converges`: once the faults have ended, the cluster comes to a state that a run without them
 * reaches too. A scenario's `heal` step compares the two, and reports here. */
#pragma once

#include "checks/judge.h"

extern const struct check converges_check;

/* Counts one comparison, which fails the check unless `differences` is empty. The judge takes them.
 * `has_work` says whether the subject writes anything in a run without faults. */
void convergence_judge(struct judge *judge, difference_list *differences, bool has_work);
