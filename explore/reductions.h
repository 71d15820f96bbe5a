/* The ways in which a plan can be made smaller. */
#pragma once

#include "explore/plan.h"

/* A whole line, or one value inside it, which is known by where it starts. */
struct removal {
    size_t line, offset; /* an offset of 0 stands for the whole line */
    size_t unit;         /* the reductions of one unit are made together; counted from 0 */
};

struct reductions {
    VECTOR(struct removal) all; /* by line, then by offset */
    size_t units;
};
void reductions_free(struct reductions *reductions);

/* A unit for each segment; for each object; for each line that does something; and for each that
 * only waits. The caller frees the reductions. */
typedef struct reductions reducer(const struct plan *plan);
reducer reductions_of_segments, reductions_of_objects, reductions_of_actions, reductions_of_waits;

/* For each optional field near the top of an object; and for each one deeper down. */
reducer reductions_of_fields, reductions_of_details;

/* The plan without the units that `is_removed` marks. Gives false if that is no valid scenario. The
 * caller frees `result` either way. */
bool reductions_apply(const struct plan *plan, const struct reductions *reductions,
                      const bool *is_removed, struct plan *result);
