/* A comparison in words, which the terminal and the page share. The caller frees each string. */
#pragma once

#include "report/compare/comparison.h"

/* "31", "4.2s" or "67%"; "-" for NAN. */
struct short_string value_format(double value, enum unit unit);

/* "31", or "31 (28 to 35)" if repeats differ. */
char *spread_describe(struct spread spread, enum unit unit);

/* "packed", or "packed, 5 runs". */
char *side_describe(const struct side *side);

/* "bound after 2m", or "left waiting in 2 of 3 runs, bound in 1 after 5s". */
char *side_outcome_describe(const struct side *side, const struct side_outcome *outcome);

/* "10m from 2025-01-31T12:00:00Z". */
char *comparison_describe_span(const struct comparison *comparison);

/* "3 pods fare differently", and how many more do so by chance. */
char *comparison_describe_differing(const struct comparison *comparison);

bool measure_is_shown(const struct comparison *comparison, const struct measure *figure);

/* Sentences on what limits the comparison. */
string_list comparison_remarks(const struct comparison *comparison);
