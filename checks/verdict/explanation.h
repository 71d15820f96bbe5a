/* A verdict in words, for people. All that it appends is printable. */
#pragma once

#include "checks/verdict/verdict.h"

/* "PASS", "FAIL", "INCONCLUSIVE" or "SKIP". */
const char *verdict_word(const struct verdict *verdict);

/* "5.3s", or "45.0s in 0.3s" if time was skipped. */
struct short_string verdict_times(const struct verdict *verdict);

/* Says on standard error why the run kept to real time, if there is a reason. A process says that
 * only once. */
void verdict_tell_of_real_time(const struct verdict *verdict);

/* Appends the indented lines that follow a verdict's headline. */
void verdict_explain(struct buffer *out, const struct verdict *verdict);

/* The first of those lines, for where only one fits. The caller frees it. */
char *verdict_gist(const struct verdict *verdict);

/* Appends the lines of one failure. */
void failure_explain(struct buffer *out, const struct failure *failure);

/* A sentence about gaps, of which there must be one. The caller frees it. */
char *missed_spans_describe(const missed_span_list *gaps);
