/* The command that runs scenarios. */
#include "tools/kubetape/commands.h"

static bool read_patience(void *slot, const char *value, struct error *error)
{
    return read_factor(slot, value, error) &&
           (*(double *)slot <= 100 || fail(error, "it may be 100 at most"));
}

static bool read_shard(void *slot, const char *value, struct error *error)
{
    struct suite_options *suite = slot;
    struct text rest = text_of(value);
    return (text_to_integer(text_cut(&rest, '/'), &suite->shard) &&
            text_to_integer(rest, &suite->shards) && suite->shard >= 1 &&
            suite->shard <= suite->shards) ||
           fail(error, "\"%s\" is not I/N, with I from 1 to N", value);
}

static const struct option test_options[] = {
    {"list", 0, NULL, option_flag, AT(suite.only_lists), "list the scenarios, and run none"},
    {"quick", 0, NULL, option_flag, AT(suite.is_quick), "leave out the slow ones"},
    {"repeat", 0, "N", option_count, AT(suite.repeat), "run each N times"},
    {"jobs", 'j', "N", option_count, AT(suite.jobs), "run at most N at once (24)"},
    {"shard", 0, "I/N", read_shard, AT(suite), "run the Ith of N shares, counted from 1"},
    {"patience", 0, "FACTOR", read_patience, AT(suite.performance.patience),
     "multiply every deadline, for a slow machine"},
    {"expect", 0, "FILE", option_string, AT(suite.expect),
     "the scenarios that are known to fail, one a line"},
    {"output", 'o', "DIR", option_string, AT(suite.output),
     "where a failure leaves its tape and log (results)"},
    {"junit", 0, "FILE", option_string, AT(suite.junit), "also write a JUnit report"},
    {"tap", 0, NULL, option_flag, AT(prints_tap), "print TAP"},
    {0},
};

static int test(struct settings *settings, struct error *error)
{
    struct suite_options *suite = &settings->suite;
    if (!suite->only_lists && !settings->line.operands.count)
        return refuse(
            error,
            "name a suite, a scenario or a file; `kubetape test --list` shows those that ship");
    if (!suite->only_lists && !settings->line.command.count)
        return refuse(
            error, "name the subject after --, as in `kubetape test scheduler -- kube-scheduler`");
    if (settings->prints_json && settings->prints_tap)
        return refuse(error, "choose one of --json and --tap");
    suite->words = settings->line.operands;
    suite->format = settings->prints_json  ? REPORT_JSON
                    : settings->prints_tap ? REPORT_TAP
                                           : REPORT_PLAIN;
    suite->performance.stage = settings->run.stage;
    suite->performance.stage.command.words = settings->line.command;
    suite->performance.judge = settings->run.judge;
    return suite_run(suite, error);
}

const struct subcommand test_commands[] = {
    {"test",
     "SUITE|SUITE/NAME|FILE... -- COMMAND...",
     "Find out which known failures a program has.",
     "test scheduler --junit report.xml -- kube-scheduler",
     ANY_NUMBER,
     test,
     {test_options, json_options, judge_options, seed_options}},
    {0},
};
