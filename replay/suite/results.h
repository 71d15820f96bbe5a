/* What the runs of a suite come to, and the formats in which that is told. */
#pragma once

#include "common/outcome.h"
#include "replay/scenario/scenario.h"

/* One run of one scenario. */
struct trial {
    struct scenario *scenario;
    int round;             /* from 1; 0 if the scenario is not repeated */
    bool is_known;         /* to fail */
    struct buffer verdict; /* empty until it has ended */
};
typedef VECTOR(struct trial) trial_list;

enum report_format { REPORT_PLAIN, REPORT_TAP, REPORT_JSON };

/* What is printed as a trial ends. */
void results_write_trial(struct buffer *out, const struct trial *trial, bool has_colour);

/* What is printed when all have. */
void results_write_summary(struct buffer *out, const trial_list *trials, nanoseconds duration);
void results_write_tap(struct buffer *out, const trial_list *trials);
void results_write_json(struct buffer *out, const trial_list *trials, nanoseconds duration);
void results_write_junit(struct buffer *out, const trial_list *trials, nanoseconds duration);

enum outcome results_outcome(const trial_list *trials);
