/* The places at which a sweep puts a fault, and the plan that has one or two of them.
 *
 * A place is counted in the workload's changes. 0 is the subject's start. */
#pragma once

#include "explore/plan.h"

/* A way to disturb a controller. Each is a row in aims.c. */
struct pattern;

struct aim {
    const struct pattern *pattern;
    int first, last;       /* the changes that it spans */
    char *verb, *resource; /* each may be NULL */
    int nth;               /* of such writes since the first of those changes; or 0 */
    int rank;              /* a short sweep tries the low ones */
};
typedef VECTOR(struct aim) aim_list;
void aim_list_free(aim_list *aims);

/* All that the logs of runs without faults suggest (see scenario/run_log.h), with faults of the
 * comma-separated `kinds`, by rank. The caller frees the list. */
aim_list aims_find(const string_list *logs, int changes, const char *kinds);

/* How promising it is to have `inner` strike while `outer` lasts, with 0 the most. It is negative
 * if they do not meet. */
int aims_rank_pair(const struct aim *outer, const struct aim *inner);

/* The same for one aim in any process. */
uint64_t aim_hash(const struct aim *aim);

/* The workload with a rest after each change, and with the faults. Either aim may be NULL. The
 * caller frees the plan. */
struct plan aims_build_plan(const struct plan *workload, const struct aim *outer,
                            const struct aim *inner);
