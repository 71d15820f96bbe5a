/* What the runs of a suite come to, and the formats in which that is told. */
#pragma once

#include "common/outcome.h"
#include "replay/scenario/scenario.h"

/* One run of one scenario. Whoever makes it frees the verdict and the scenario. */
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

/* A shard leaves this in its output folder, for `merge`. */
#define RESULTS_FILE "results.json"

/* All the trials, once they have ended. */
struct score {
    const trial_list *trials;
    nanoseconds duration;
    int64_t shard, shards;
    bool is_cut_short;
};

void results_write_json(struct buffer *out, const struct score *score);

/* Prints what follows the last trial, and writes JUnit unless `junit` is NULL. `error` is set if
 * that fails. */
enum outcome results_report(const struct score *score, enum report_format format, const char *junit,
                            struct error *error);
