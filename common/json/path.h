/* The part of JSONPath that printer columns use: .a.b, .a\.b, ['a.b'], [0], [-1], [*], .* and
 * filters such as [?(@.type=="Ready")]. */
#pragma once

#include "common/json/scan.h"

/* Spans of the JSON that was searched. */
typedef VECTOR(struct text) json_values;

static inline void json_values_free(json_values *values)
{
    free(values->items);
}

/* Adds all that the path leads to, except nulls. A path that cannot be read leads nowhere. */
void json_select(struct text value, struct text path, json_values *found);
