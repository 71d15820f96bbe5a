/* A plan in the scenario language: as the text of a file, and as the nodes that reading that file
 * would give, with the same line numbers. */
#pragma once

#include "common/json/yaml.h"
#include "explore/plan.h"

/* The scenario, from `role` on. */
void plan_write(const struct plan *plan, struct buffer *yaml);

/* The caller frees them. `numbers` has room for each line of the plan, and gets its number in the
 * file. */
struct yaml *plan_to_nodes(const struct plan *plan, int *numbers);
