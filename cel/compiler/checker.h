/* Gives each node its type, each variable its slot, and each call the overloads that may apply. */
#pragma once

#include "cel/compiler/unit.h"

/* The variables get the first slots. Returns how many slots are needed in all. */
size_t check_types(struct unit *unit, struct node *root, const struct cel_variable *variables,
                   size_t count);
