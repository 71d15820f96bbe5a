/* The most that an expression can cost, as Kubernetes reckons it before it accepts a rule. */
#pragma once

#include "cel/compiler/unit.h"

/* For a checked tree that needs `slot_count` slots. `subject` gives the sizes, and may be NULL. */
uint64_t estimate_cost(const struct node *root, size_t variable_count, size_t slot_count,
                       const struct cel_type *subject);
