/* The functions that fixtures/api/columns.txt names. */
#pragma once

#include "common/base/times.h"
#include "common/json/path.h"

/* Appends the text for all the values. With no name, they are joined by commas. */
void cells_format(struct text function, const json_values *values, nanoseconds now,
                  struct buffer *out);
