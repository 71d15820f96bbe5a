/* Finds the tapes of each side, and names the sides. */
#pragma once

#include "report/compare/comparison.h"

enum { MOST_SIDES = 6 };

/* Fills the comparison's `sides`, and the paths of its `tapes`. */
bool sides_find(struct comparison *comparison, const string_list *operands, struct error *error);
