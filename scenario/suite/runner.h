/* `test`: runs scenarios side by side, and reports. */
#pragma once

#include "scenario/scenario_run.h"
#include "scenario/suite/results.h"

struct suite_options {
    string_list words; /* suites, scenarios, files and folders */
    struct scenario_run_options scenario_run;
    const char *output, *junit, *expect; /* the last two may be NULL */
    enum report_format format;
    int64_t repeat, jobs;
    int64_t shard, shards; /* the first counts from 1 */
    bool is_sharded, is_quick, only_lists;
};

/* `error` is set if the run could not start, or is no pass for a reason that no verdict gives. */
enum outcome suite_run(struct suite_options *options, struct error *error);
