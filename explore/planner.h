/* Decides what to run next.
 *
 * Of several plans that the seed gives, it takes the one with the most pairs of steps that no plan
 * has had yet. After the first runs it also mutates those that showed the subject new orders of
 * events, and turns away from what is known to fail. Only the first runs follow from the seed
 * alone. */
#pragma once

#include "common/base/map.h"
#include "explore/builder.h"
#include "explore/signature.h"
#include "explore/sweep/sweep.h"

struct planner {
    const struct role *role; /* it must have a workload */
    const char *kinds;       /* of faults, comma-separated */
    uint64_t seed;
    const struct plan *recording; /* borrowed; or NULL to make workloads up */
    struct sweep *sweep;          /* borrowed; if it is set, it has the plans */

    size_t planned;
    struct map pairs, orders;
    VECTOR(struct plan_seed) corpus; /* of runs that passed, and showed new orders */
    VECTOR(unsigned) known_causes;
};

void planner_free(struct planner *planner);

/* Checks the comma-separated kinds, and adds them to `out`. "legal" stands for all that are not out
 * of contract. */
bool planner_choose_kinds(const char *wanted, struct buffer *out, struct error *error);

/* Fails if one is named that would never be planned. */
bool planner_check_kinds(const char *wanted, bool is_sweep, struct error *error);

/* `number` counts from 1 across all shards. The first of a recording has no faults added. The
 * caller frees the plan. */
struct plan planner_next(struct planner *planner, uint64_t number, struct plan_seed *seed);

/* Only a sweep ever is. */
bool planner_is_exhausted(const struct planner *planner);

/* Hears how a plan did. */
void planner_learn(struct planner *planner, const struct plan_seed *seed,
                   const struct verdict *verdict);

/* Makes plans that have the causes of that failure rarer. */
void planner_avoid(struct planner *planner, const struct signature *signature);
