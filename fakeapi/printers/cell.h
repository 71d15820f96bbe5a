/* One cell of a table, and what the functions that fill cells share. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/times.h"

struct cell {
    struct buffer *out;
    struct text value;
    nanoseconds now; /* on the wall clock */
};

/* Appends the text for one value. */
typedef void cell_function(struct cell cell);

/* As "90s", "5m3s" or "2d". Nothing, if `start` is no time. `end` is absent for the present. */
void cell_span(struct cell cell, struct text start, struct text end);

/* Whether the object has a condition of that type whose status is True. */
bool has_true_condition(struct text object, const char *type);
