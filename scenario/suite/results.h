/* What the runs of a suite come to, and the formats in which that is told. */
#pragma once

#include "common/base/outcome.h"
#include "common/os/outfile.h"
#include "scenario/scenario.h"

/* It starts a line of the file of --expect. */
#define KNOWN_INCONCLUSIVE "inconclusive:"

/* One run of one scenario. Whoever makes it frees the verdict and the scenario. */
struct trial {
    struct scenario *scenario;
    int round;                     /* from 1; 0 if the scenario is not repeated */
    enum verdict_outcome expected; /* a pass, unless --expect names it */
    struct verdict verdict;        /* empty until it has ended */
};
typedef VECTOR(struct trial) trial_list;

enum report_format { REPORT_PLAIN, REPORT_TAP, REPORT_JSON };

/* Appends the trial's headline, and the lines that explain it. */
void results_write_trial(struct buffer *out, const struct trial *trial);

/* The same on standard output, with colour. */
void results_print_trial(const struct trial *trial);

/* A shard leaves this in its output folder, for `merge`. */
#define RESULTS_FILE "results.json"
extern const struct outfile_kind results_file;

/* All the trials, once they have ended. */
struct score {
    const trial_list *trials;
    nanoseconds duration;
    int64_t shard, shards;
    const char *cut_short; /* why some of the run is missing; or NULL */
};

void results_write_json(struct buffer *out, const struct score *score);

/* Makes its folder, and checks that the report may be written there. */
bool results_prepare_junit(const char *path, struct error *error);

/* Prints what follows the last trial, and writes JUnit unless `junit` is NULL. Every format
 * agrees with the outcome. `error` says what no trial does, such as that all were skipped. */
enum outcome results_report(struct score score, enum report_format format, const char *junit,
                            struct error *error);
