/* Explores a controller: learns from runs without faults what it writes and watches, and then puts
 * a fault at each of those places in turn. Pairs of faults come after that, in an order that the
 * seed chooses. Shards divide the cases by a hash, since each has learnt from runs of its own. */
#pragma once

#include "explore/coverage.h"
#include "explore/sweep/aims.h"
#include "scenario/scenario_run.h"

struct sweep_pair {
    const struct aim *outer, *inner;
    uint64_t order;
};

/* Set the first five members. It borrows what they point to. */
struct sweep {
    const struct plan *workload;
    const char *kinds;
    int64_t shard, shards;
    struct coverage *coverage;

    aim_list aims;
    VECTOR(struct sweep_pair) cases; /* the workload alone, then single faults, then pairs */
    size_t next;
};

/* Fails if the workload is too long. */
bool sweep_check(const struct plan *workload, struct error *error);

/* Makes the runs without faults. If those have a problem, the sweep has only the workload as it is,
 * whose run then tells of it. Fails if a signal has come. */
bool sweep_learn(struct sweep *sweep, struct scenario_run_options options);

void sweep_free(struct sweep *sweep);

static inline bool sweep_is_over(const struct sweep *sweep)
{
    return sweep->next == sweep->cases.count;
}

/* The caller frees the plan. `*number` is for `sweep_count`. */
struct plan sweep_next(struct sweep *sweep, uint64_t *number);

void sweep_count(struct sweep *sweep, uint64_t number, const struct verdict *verdict);
