/* The operators of CEL. */
#pragma once

#include "cel/library/overload.h"

/* The time, or an error if it is outside the years 1 to 9999. */
struct cel_value cel_timestamp(struct cel_run *run, struct cel_time time);

/* `a + b`, for two numbers of one kind or two durations. */
struct cel_value cel_add(struct cel_run *run, struct cel_value a, struct cel_value b);
