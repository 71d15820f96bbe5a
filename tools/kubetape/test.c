/* The commands that run scenarios, make them up, and merge what comes of that. */
#include "common/os/file.h"
#include "explore/shards.h"
#include "explore/sweep/workload_file.h"
#include "tools/kubetape/families.h"

static bool read_patience(void *slot, const char *value, struct error *error)
{
    return read_factor(slot, value, error) &&
           (*(double *)slot <= 100 || fail(error, "it may be 100 at most"));
}

static bool read_shard(void *slot, const char *value, struct error *error)
{
    struct suite_options *suite = slot;
    struct text rest = text_of(value);
    suite->is_sharded = true;
    return (text_to_integer(text_cut(&rest, '/'), &suite->shard) &&
            text_to_integer(rest, &suite->shards) && suite->shard >= 1 &&
            suite->shard <= suite->shards) ||
           fail(error, "\"%s\" is not I/N, with I from 1 to N", value);
}

static const struct option test_options[] = {
    {"list", 0, NULL, option_flag, AT(suite.only_lists), "list the scenarios, and run none"},
    {"quick", 0, NULL, option_flag, AT(suite.is_quick), "leave out the slow scenarios"},
    {"repeat", 0, "N", option_count, AT(suite.repeat), "run each scenario N times"},
    {0},
};

static const struct option explore_options[] = {
    {"as", 0, "scheduler|gc|controller", read_role, AT(server.run.role), "the subject's role"},
    {"faults", 0, "FAULT-KIND,...", option_string, AT(explore.kinds),
     "the kinds to use (legal: all that real servers have)"},
    {"runs", 0, "N", option_count, AT(explore.runs), "search with N runs, across all shards"},
    {"duration", 0, "D", read_length, AT(explore.duration),
     "search for so long (5m, unless there is --runs)"},
    {"max-findings", 0, "N", option_count, AT(explore.most_findings),
     "stop once N findings are written"},
    {"fault", 0, "FAULT", option_list, AT(server.run.harness.faults),
     "with a tape: have this fault in every run (repeatable)"},
    {"from", 0, "T", option_string, AT(server.playback.player.from),
     "start at this moment of the tape"},
    {"until", 0, "T", option_string, AT(server.playback.player.until),
     "end at this moment of the tape"},
    {"only-orphans", 0, NULL, option_flag, AT(server.playback.only_orphans),
     "as gc: play deletions of objects whose owner stays"},
    {"take-over", 0, "NAME,...", option_string, AT(server.playback.taken_over),
     "as scheduler: hand the pods of these recorded schedulers to the subject"},
    {0},
};

static const struct option running_options[] = {
    {"jobs", 'j', "N", option_count, AT(suite.jobs), "run at most N at once (24)"},
    {"shard", 0, "I/N", read_shard, AT(suite), "run the Ith of N shares, counted from 1"},
    {"patience", 0, "FACTOR", read_patience, AT(suite.scenario_run.patience),
     "multiply every deadline, for a slow machine"},
    {"expect", 0, "FILE", option_string, AT(suite.expect),
     "the names of the failures that are known, one a line"},
    {0},
};

static const struct option output_options[] = {
    {"output", 'o', "DIR", option_string, AT(suite.output),
     "where a failure leaves its files (results)"},
    {0},
};

static const struct option format_options[] = {
    {"junit", 0, "FILE", option_string, AT(suite.junit), "also write a JUnit report"},
    {"tap", 0, NULL, option_flag, AT(prints_tap), "print TAP"},
    {0},
};

static bool fill_in(struct settings *settings, struct error *error)
{
    struct suite_options *suite = &settings->suite;
    suite->words = settings->line.operands;
    suite->format = settings->prints_json  ? REPORT_JSON
                    : settings->prints_tap ? REPORT_TAP
                                           : REPORT_PLAIN;
    if (settings->server.run.harness.clock == CLOCK_CHOICE_USUAL)
        settings->server.run.harness.clock = CLOCK_CHOICE_SKIP;
    suite->scenario_run.run = settings->server.run;
    suite->scenario_run.run.harness.faults = (string_list){0};
    VECTOR_EACH (path, &settings->server.run.harness.preload.paths)
        if (string_equal(*path, "-") || file_is_stream(*path))
            return fail(error, "each run reads what is to be loaded, so %s must be a file", *path);
    return !(settings->prints_json && settings->prints_tap) ||
           fail(error, "choose one of --json and --tap");
}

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
    return fill_in(settings, error) ? (int)suite_run(suite, error) : OUTCOME_BAD_INPUT;
}

static int explore(struct settings *settings, struct error *error)
{
    struct explore_options *options = &settings->explore;
    const struct run_options *run = &settings->server.run;
    const struct playback_options *playback = &settings->server.playback;
    const string_list *tapes = &settings->line.operands;
    if (tapes->count > 1)
        return refuse(error, "name one tape or workload at most, and put -- before the COMMAND");
    if (!settings->line.command.count)
        return refuse(error, "name the subject after --, as in `kubetape explore --as scheduler -- "
                             "kube-scheduler`");
    if (!run->role)
        return refuse(error,
                      "say what the subject is, with --as scheduler, --as gc or --as controller");
    bool is_sweep = !run->role->canary;
    bool has_tape = tapes->count && !workload_is_file(tapes->items[0]);
    if (is_sweep && !tapes->count)
        return refuse(error, "name the controller's workload: a scenario without faults, a folder "
                             "of manifests, or a tape");
    if (!is_sweep && tapes->count && !has_tape)
        return refuse(error, "only --as controller takes a scenario or manifests as its workload");
    if (is_sweep && run->harness.faults.count)
        return refuse(error, "a sweep places its own faults; to choose their kinds, say --faults");
    if (!tapes->count && run->harness.faults.count)
        return refuse(error, "--fault needs a tape; to choose kinds of fault, say --faults");
    if (!has_tape && (playback->player.from || playback->player.until || playback->only_orphans ||
                      playback->taken_over))
        return refuse(error, "--from, --until, --only-orphans and --take-over need a tape");
    if (options->runs && options->runs < settings->suite.shards)
        return refuse(error,
                      "--runs counts across all shards, so it must be at least their number");
    options->suite = &settings->suite;
    options->recording = (struct recording_options){tapes->count ? tapes->items[0] : NULL,
                                                    playback->player, playback->only_orphans,
                                                    playback->taken_over, run->harness.faults};
    options->kinds = options->kinds ? options->kinds : "legal";
    options->duration = options->duration || options->runs ? options->duration : 5 * MINUTE;
    return fill_in(settings, error) ? (int)explore_run(options, error) : OUTCOME_BAD_INPUT;
}

static int merge(struct settings *settings, struct error *error)
{
    if (!settings->line.operands.count)
        return refuse(error, "name the output folder of each shard");
    return fill_in(settings, error) ? (int)shards_merge(&settings->suite, error)
                                    : OUTCOME_BAD_INPUT;
}

const struct subcommand test_commands[] = {
    {.name = "test",
     .usage = "SUITE|SUITE/NAME|PATH... -- COMMAND...",
     .summary = "Find out which known failures a program has.",
     .details = "Each scenario gets its own server and its own copy of the COMMAND. A PATH is a "
                "scenario of yours, or a folder of them. It exits 1 if a required scenario fails, "
                "or if one that --expect names passes.",
     .example = "test scheduler --junit report.xml -- kube-scheduler",
     .operands = ANY_NUMBER,
     .run = test,
     .options = {test_options, running_options, output_options, format_options, json_options,
                 judge_options, clock_options, launcher_options, cluster_options, seed_options}},
    {.name = "explore",
     .usage = "[WORKLOAD] --as ROLE -- COMMAND...",
     .summary = "Search for new failures, and shrink each to a scenario.",
     .details = "For a scheduler or a collector it makes up workloads and faults, or adds faults "
                "to a tape. Any other controller needs a WORKLOAD: a scenario without faults, a "
                "folder of manifests, or a tape. It gets a fault at each write and watch, and must "
                "end as it does without. It exits 1 if there "
                "is a finding. Ctrl-C keeps what has been found.",
     .example = "explore --as scheduler --duration 10m -o found -- kube-scheduler",
     .operands = ANY_NUMBER,
     .run = explore,
     .options = {explore_options, running_options, output_options, json_options, judge_options,
                 clock_options, launcher_options, cluster_options, seed_options}},
    {.name = "merge",
     .usage = "DIR...",
     .summary = "Put together the shards of test or explore.",
     .details = "Each DIR is the output folder of one shard. It prints and exits as one whole run "
                "would have, and a missing shard makes that no pass.",
     .example = "merge shard-1 shard-2 shard-3 -o found",
     .operands = ANY_NUMBER,
     .run = merge,
     .options = {output_options, format_options, json_options}},
    {0},
};
