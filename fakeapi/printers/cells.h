/* The functions that fixtures/api/columns.txt names. Each appends the text for one value. */
#pragma once

#include "common/base/times.h"
#include "common/json/path.h"

struct cell {
    struct buffer *out;
    struct text value;
    nanoseconds now; /* on the wall clock */
};

/* Appends the text for all the values. With no name, they are joined by commas. */
void cells_format(struct text function, const json_values *values, nanoseconds now,
                  struct buffer *out);

/* As "90s", "5m3s" or "2d". Nothing, if `start` is no time. `end` is absent for the present. */
void cell_span(struct cell cell, struct text start, struct text end);

typedef void cell_function(struct cell cell);
cell_function cell_pod_ready, cell_pod_status, cell_pod_restarts, cell_pod_gates, cell_job_status,
    cell_job_target, cell_job_duration, cell_scaler_targets;

/* Whether the object has a condition of that type whose status is True. */
bool has_true_condition(struct text object, const char *type);
