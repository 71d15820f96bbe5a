/* `'%d of %s'.format([...])`. */
#pragma once

#include "cel/library/overload.h"

/* Why a constant format does not suit `count` arguments of these types, or NULL if it does.
 * `*culprit` is set to the index of the argument at fault, or to `count`. */
const char *cel_format_problem(struct cel_arena *arena, struct text format,
                               const struct cel_type *const *types, size_t count, size_t *culprit);
