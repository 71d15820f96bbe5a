/* The result of a run with checks. It is kept as JSON, which is also what `--json` prints:
 *
 *   {"name", "outcome", "seconds", "seed", "reason"?, "outOfContract",
 *    "failures": [{"check", "message", "story": [{"seconds", "text", "remark"}]}],
 *    "checks": [{"check", "failed", "judged", "passedOver": [{"reason", "count"}]}],
 *    "faults": [{"fault", "fired"}], "gaps"?, "source"?, "tape"?, "log"?, "logTail"?}
 */
#pragma once

#include "checks/judge.h"
#include "common/base/outcome.h"

/* `doubt`, unless it is NULL, says why the run proves nothing. A failed check outranks that, and a
 * fault that never fired is a doubt of its own, as is the judge's. A stall of ours just before
 * outranks both. `judge` may be NULL. */
enum outcome verdict_write(struct buffer *json, const char *name, const struct fakeapi *api,
                           const struct judge *judge, const char *doubt, nanoseconds duration);

void verdict_write_failure(struct buffer *json, const struct failure *failure);

/* Appends a comma and the member "failures" to an object that is open. */
void verdict_write_failures(struct buffer *json, const struct judge *judge);

/* Appends a comma and the member "checks" to an object that is open. `judge` may be NULL. */
void verdict_write_checks(struct buffer *json, const struct judge *judge);

/* For a run that never had a server. */
void verdict_write_bare(struct buffer *json, const char *name, const char *outcome,
                        const char *reason);

/* As JSON has it: "pass", "fail" or "inconclusive". */
const char *verdict_outcome_name(enum outcome outcome);

/* The "seconds" of a verdict, of a line of its story, or of a report; 0 if that is no number. */
double verdict_seconds(struct text json);

/* "PASS", "FAIL", "INCONCLUSIVE" or "SKIP". */
const char *verdict_word(struct text json);

/* The indented lines that follow a verdict's headline. */
void verdict_explain(struct buffer *out, struct text json);
void verdict_explain_failure(struct buffer *out, const struct failure *failure);

/* A sentence about its "gaps", which the caller frees; or NULL if there are none. */
char *verdict_describe_gaps(struct text json);

/* The first of those lines, for where only one fits. The caller frees it. */
char *verdict_gist(struct text json);
