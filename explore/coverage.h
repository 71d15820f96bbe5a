/* How much of a sweep has been run, and what it saw that is no failure. */
#pragma once

#include "checks/verdict/verdict.h"

/* All zeros is that of an exploration that is no sweep. */
struct coverage {
    bool is_of_sweep;
    int64_t singles, singles_run; /* cases with one fault */
    int64_t pairs, pairs_run;
    int64_t idle;         /* runs in which a fault never fired */
    int64_t incomparable; /* runs whose steps changed other objects than without faults */
    struct map varying;   /* a set of the fields whose values are not compared */
    struct map remarks;   /* the first of each sort, with its faults */
};

void coverage_free(struct coverage *coverage);

void coverage_count(struct coverage *coverage, bool is_pair, const struct verdict *verdict);

/* Appends the member "sweep" and a comma, if it is of one. */
void coverage_write(const struct coverage *coverage, struct buffer *json);

/* Adds what that has written, from the object that has the member. */
void coverage_merge(struct coverage *coverage, struct text json);

void coverage_print(const struct coverage *coverage);
