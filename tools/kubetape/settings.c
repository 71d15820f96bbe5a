#include "tools/kubetape/settings.h"

#include "common/random.h"

#define AT(member) offsetof(struct settings, member)

struct settings settings_defaults(void)
{
    /* A short seed is easy to type again. */
    struct fakeapi_options api = {.history = 10000, .seed = random_entropy() % 1000000000};
    return (struct settings){
        .run = {.stage = {.listen = {"127.0.0.1", 0}, .api = api},
                .judge = JUDGE_DEFAULTS,
                .player.speed = 1,
                .settle = 2 * SECOND,
                .patience = MINUTE},
        .suite = {.performance.patience = 1,
                  .output = "results",
                  .repeat = 1,
                  .jobs = 24,
                  .shard = 1,
                  .shards = 1},
    };
}

void settings_free(struct settings *settings)
{
    command_line_free(&settings->line);
    string_list_free(&settings->run.loads);
    string_list_free(&settings->run.stage.faults);
}

static bool read_address(void *slot, const char *value, struct error *error)
{
    return address_parse(text_of(value), -1, slot, error);
}

static bool read_release(void *slot, const char *value, struct error *error)
{
    return catalog_parse_release(value, slot, error);
}

static bool read_history(void *slot, const char *value, struct error *error)
{
    int64_t count = 0;
    bool ok = option_count(&count, value, error);
    *(size_t *)slot = (size_t)count;
    return ok;
}

static bool read_seed(void *slot, const char *value, struct error *error)
{
    int64_t seed = 0;
    bool ok = text_to_integer(text_of(value), &seed) && seed >= 0;
    *(uint64_t *)slot = (uint64_t)seed;
    return ok || fail(error, "\"%s\" is not a whole number from 0 to 2^63", value);
}

static bool read_factor(void *slot, const char *value, struct error *error)
{
    char *end;
    double factor = *(double *)slot = strtod(value, &end);
    return (end > value && (!*end || string_equal(end, "x")) && factor >= 0.001 && factor <= 1e6) ||
           fail(error, "\"%s\" is not a number from 0.001 to 1000000", value);
}

static bool read_speed(void *slot, const char *value, struct error *error)
{
    *(double *)slot = 0;
    return string_equal(value, "max") || read_factor(slot, value, error) ||
           fail(error, "\"%s\" is neither \"max\" nor a number from 0.001 to 1000000", value);
}

static bool read_patience(void *slot, const char *value, struct error *error)
{
    return read_factor(slot, value, error) &&
           (*(double *)slot <= 100 || fail(error, "it may be 100 at most"));
}

static bool read_role(void *slot, const char *value, struct error *error)
{
    return role_parse(text_of(value), "scheduler,gc", slot, error);
}

static bool read_length(void *slot, const char *value, struct error *error)
{
    return option_duration(slot, value, error) &&
           (*(nanoseconds *)slot || fail(error, "it must be more than 0"));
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

const struct option serve_options[] = {
    {"load", 0, "PATH", option_list, AT(run.loads),
     "create the objects of a file or folder first (repeatable)"},
    {0},
};

const struct option server_options[] = {
    {"listen", 0, "HOST:PORT", read_address, AT(run.stage.listen),
     "where to listen (127.0.0.1:0, any free port)"},
    {"kubeconfig-out", 0, "FILE", option_string, AT(run.stage.kubeconfig_out),
     "write a kubeconfig here once ready"},
    {"fault", 0, "FAULT", option_list, AT(run.stage.faults),
     "inject a fault (repeatable); see `kubetape help faults`"},
    {"save", 0, "TAPE", option_string, AT(run.stage.save), "save the run as a new tape"},
    {"history", 0, "N", read_history, AT(run.stage.api.history),
     "revisions that a watch can resume from (10000)"},
    {0},
};

const struct option seed_options[] = {
    {"api-version", 0, "1.NN", read_release, AT(run.stage.api.minor),
     "be exactly this release, and serve nothing else"},
    {"seed", 0, "N", read_seed, AT(run.stage.api.seed), "repeat the choices of an earlier run"},
    {0},
};

const struct option record_options[] = {
    {"kubeconfig", 0, "FILE", option_string, AT(record.kubeconfig),
     "in place of $KUBECONFIG or ~/.kube/config"},
    {"context", 0, "NAME", option_string, AT(record.context), "in place of the current context"},
    {"resources", 0, "A,B", option_string, AT(record.resources),
     "only these (every one that can be watched)"},
    {"namespace", 'n', "NAME", option_string, AT(record.namespace),
     "only this one, and what is in none"},
    {"duration", 0, "D", read_length, AT(record.duration),
     "stop after this long (at SIGINT or SIGTERM)"},
    {0},
};

const struct option replay_options[] = {
    {"speed", 0, "N|max", read_speed, AT(run.player.speed),
     "how many times faster than recorded (1)"},
    {"from", 0, "T", option_string, AT(run.player.from),
     "start here: a duration into the tape, or a time"},
    {"until", 0, "T", option_string, AT(run.player.until), "end here"},
    {"as", 0, "scheduler|gc", read_role, AT(run.judge.role),
     "withhold that role's decisions, and judge the subject's"},
    {"checks", 0, "A,B", option_string, AT(run.judge.checks), "only these of the role's checks"},
    {"only-orphans", 0, NULL, option_flag, AT(run.only_orphans),
     "as gc: play deletions of objects whose owner stays"},
    {"settle", 0, "D", option_duration, AT(run.settle),
     "how long the subject must be quiet at the end (2s)"},
    {"timeout", 0, "D", read_length, AT(run.patience),
     "how long it may take to get ready, or to settle (1m)"},
    {"log", 0, "FILE", option_string, AT(run.stage.log), "append the subject's output here"},
    {0},
};

const struct option judge_options[] = {
    {"scheduler-name", 0, "NAME", option_string, AT(run.judge.scheduler_name),
     "the subject's (default-scheduler)"},
    {"grace", 0, "D", option_duration, AT(run.judge.grace),
     "the time it gets to take in an event (1s)"},
    {"deadline", 0, "D", read_length, AT(run.judge.deadline),
     "and to bind a pod or collect an orphan (45s)"},
    {0},
};

const struct option test_options[] = {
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

const struct option json_options[] = {
    {"json", 0, NULL, option_flag, AT(prints_json), "print JSON"},
    {0},
};

const struct option output_options[] = {
    {"output", 'o', "TAPE", option_string, AT(output), "the new tape"},
    {0},
};
