/* The spec of a Job, also within a CronJob. */
#pragma once

#include "fakeapi/validation/validator.h"

part_check check_job_spec, check_exit_codes;

struct index_range {
    int64_t first, last;
};

/* Reads "3" or "3-5", whose indexes must be below `completions`. */
bool index_range_parse(struct text word, int64_t completions, struct index_range *range);

/* How many indexes there are in rising ranges such as "1,3-5"; negative if it is no such list. */
int64_t indexes_count(const char *ranges, int64_t completions);
