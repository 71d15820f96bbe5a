/* The ways in which a plan can be made smaller. */
#pragma once

#include "explore/plan.h"

/* A whole line, or one value inside it, which is known by where it starts. */
struct removal {
    size_t line, offset; /* an offset of 0 stands for the whole line */
    size_t unit;         /* the removals of one unit are made together; counted from 0 */
};

struct reductions {
    VECTOR(struct removal) all; /* by line, then by offset */
    size_t units;
};
void reductions_free(struct reductions *reductions);

/* Lists what could be taken out of a plan. The caller frees the result. */
typedef struct reductions reducer(const struct plan *plan);

reducer reductions_of_segments; /* a unit for each segment but the start */
reducer reductions_of_objects;  /* for all the lines about one object */
reducer reductions_of_actions;  /* for each line that does something */
reducer reductions_of_givens;   /* for each object that is given */
reducer reductions_of_waits;    /* for each line that only waits */
reducer reductions_of_fields;   /* for each optional field near the top of an object */
reducer reductions_of_details;  /* for each one deeper down */

/* The plan without the units that `is_removed` marks. Gives false if that is no valid scenario. The
 * caller frees `result` either way. */
bool reductions_apply(const struct plan *plan, const struct reductions *reductions,
                      const bool *is_removed, struct plan *result);
