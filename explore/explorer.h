/* `explore`: searches for plans that make a subject fail, and leaves each failure as a scenario. */
#pragma once

#include "explore/recording.h"
#include "scenario/suite/runner.h"

struct explore_options {
    /* For the subject, the role, the seed, the shard, the jobs, the output and what is expected. */
    struct suite_options *suite;
    struct recording_options recording; /* its tape may be NULL, or any workload of a controller */
    const char *kinds;                  /* of faults, comma-separated */
    int64_t runs, most_findings;        /* each 0 for no limit */
    nanoseconds duration;               /* of the search; 0 for no limit */
};

/* `error` is set if the exploration could not start, or what it found could not be written. */
enum outcome explore_run(struct explore_options *options, struct error *error);
