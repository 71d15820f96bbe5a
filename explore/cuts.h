/* The ways in which a plan can be made smaller. */
#pragma once

#include "explore/plan.h"

/* A whole line, or one value inside it, which is known by where it starts. */
struct cut {
    size_t line, offset; /* an offset of 0 stands for the whole line */
    size_t unit;         /* the cuts of one unit are made together; counted from 0 */
};

struct cuts {
    VECTOR(struct cut) all; /* by line, then by offset */
    size_t units;
};
void cuts_free(struct cuts *cuts);

/* A unit for each episode; for each object; for each line that does something; and for each that
 * only waits. The caller frees the cuts. */
typedef struct cuts cutter(const struct plan *plan);
cutter cuts_of_episodes, cuts_of_objects, cuts_of_actions, cuts_of_waits;

/* For each optional field near the top of an object; and for each one deeper down. */
cutter cuts_of_fields, cuts_of_details;

/* The plan without the units that `is_cut` marks. Gives false if that is no valid scenario. The
 * caller frees `result` either way. */
bool cuts_apply(const struct plan *plan, const struct cuts *cuts, const bool *is_cut,
                struct plan *result);
