/* The functions that turn a value of one type into another. */
#pragma once

#include "cel/library/overload.h"

/* Appends what `string(value)` gives for a scalar. False if it is of another kind. */
bool cel_spell(struct buffer *out, struct cel_value value);
