/* Runs the planner's plans until a limit is reached, and hands those that fail to the triage. */
#pragma once

#include "explore/findings.h"
#include "explore/planner.h"
#include "scenario/suite/runner.h"

struct search_options {
    const struct suite_options *suite; /* for the subject, the shard and the jobs */
    int64_t runs, most_findings;       /* each 0 for no limit */
    nanoseconds duration;              /* 0 for no limit */
    const char *scratch;               /* a folder for files that may not be kept */
};

/* Returns once each failure has been dealt with, and `findings` is then whole. Fails if the files
 * of one could not be written, which does not stop the search. */
bool search_run(const struct search_options *options, struct planner *planner,
                struct findings *findings, struct error *error);
