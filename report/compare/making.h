/* Puts the tapes on one clock, measures each, and finds the pods that differ. */
#pragma once

#include "report/compare/comparison.h"

/* Each operand is a side: a tape, tapes with commas between them, or a folder of tapes. Free the
 * comparison, which starts as zeros, even after a failure. */
bool comparison_make(struct comparison *comparison, const string_list *operands,
                     struct error *error);
