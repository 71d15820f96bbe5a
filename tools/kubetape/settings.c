#include "tools/kubetape/settings.h"

#include "common/base/random.h"
#include "replay/roles/roles.h"

struct settings settings_defaults(void)
{
    /* A short seed is easy to type again. */
    struct fakeapi_options api = {.history = 10000, .seed = random_entropy() % 1000000000};
    struct judge_options judge = JUDGE_DEFAULTS;
    judge.scheduler_name = NULL; /* until a launcher has had its say */
    return (struct settings){
        .server = {.run = {.harness = {.listen = {"127.0.0.1", 0}, .api = api}, .judge = judge},
                   .playback = {.player.speed = 1, .settle = 2 * SECOND, .patience = MINUTE}},
        .suite = {.scenario_run.patience = 1,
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
    string_list_free(&settings->record.redaction.paths);
    string_list_free(&settings->record.redaction.kept_paths);
    string_list_free(&settings->server.run.harness.redaction.paths);
    string_list_free(&settings->server.run.harness.redaction.kept_paths);
    string_list_free(&settings->server.run.harness.preload.paths);
    string_list_free(&settings->server.run.harness.preload.objects);
    webhook_mappings_free(&settings->server.run.harness.webhooks);
    VECTOR_EACH (companion, &settings->server.run.companions)
        string_list_free(&companion->words);
    free(settings->server.run.companions.items);
    string_list_free(&settings->envtest.simulators);
    string_list_free(&settings->envtest.webhooks);
    string_list_free(&settings->envtest.ignored);
    yaml_free(settings->launcher.documents);
    buffer_free(&settings->launcher.unclaimed);
    buffer_free(&settings->client_authority);
    string_list_free(&settings->server.run.harness.faults);
}

bool read_api_version(void *slot, const char *value, struct error *error)
{
    return catalog_parse_release(value, slot, error);
}

static bool read_seed(void *slot, const char *value, struct error *error)
{
    int64_t seed = 0;
    bool ok = text_to_integer(text_of(value), &seed) && seed >= 0;
    *(uint64_t *)slot = (uint64_t)seed;
    return ok || fail(error, "\"%s\" is not a whole number from 0 to 2^63", value);
}

bool read_role(void *slot, const char *value, struct error *error)
{
    const struct role **role = slot;
    *role = roles_find(text_of(value), error);
    return *role;
}

bool read_factor(void *slot, const char *value, struct error *error)
{
    char *end;
    double factor = *(double *)slot = strtod(value, &end);
    return (end > value && (!*end || string_equal(end, "x")) && factor >= 0.001 && factor <= 1e6) ||
           fail(error, "\"%s\" is not a number from 0.001 to 1000000", value);
}

bool read_speed(void *slot, const char *value, struct error *error)
{
    *(double *)slot = 0;
    return string_equal(value, "max") || read_factor(slot, value, error) ||
           fail(error, "\"%s\" is neither \"max\" nor a number from 0.001 to 1000000", value);
}

static bool read_plan(void *slot, const char *value, struct error *error)
{
    return fault_read_plan(value, slot, error);
}

static bool read_clock(void *slot, const char *value, struct error *error)
{
    if (!text_in_list(text_of(value), "skip,real"))
        return fail_unknown(error, "clock", text_of(value), "skip,real");
    *(enum clock_choice *)slot =
        string_equal(value, "skip") ? CLOCK_CHOICE_SKIP : CLOCK_CHOICE_REAL;
    return true;
}

static bool read_simulators(void *slot, const char *value, struct error *error)
{
    return simulation_parse(value, slot, error);
}

static bool read_webhook(void *slot, const char *value, struct error *error)
{
    return webhook_mappings_add(slot, value, error);
}

static bool read_account(void *slot, const char *value, struct error *error)
{
    if (!strchr(value, '/'))
        return fail(error, "\"%s\" needs its namespace, as in default/%s", value, value);
    return option_string(slot, value, error);
}

static bool read_companion(void *slot, const char *value, struct error *error)
{
    struct command command = {0};
    TEXT_EACH (word, text_of(value), ' ')
        if (word.size)
            VECTOR_PUSH(&command.words, text_copy(word));
    VECTOR_PUSH((command_list *)slot, command);
    if (strpbrk(value, "'\""))
        return fail(error, "it is split at spaces, and knows no quotes; use a --launcher");
    return command.words.count || fail(error, "it needs a program");
}

bool read_length(void *slot, const char *value, struct error *error)
{
    return option_duration(slot, value, error) &&
           (*(nanoseconds *)slot || fail(error, "it must be more than 0"));
}

#define SEED_OPTION                                                                                \
    {                                                                                              \
        "seed", 0, "N", read_seed, AT(server.run.harness.api.seed),                                \
            "repeat the choices of an earlier run"                                                 \
    }

const struct option seed_option[] = {SEED_OPTION, {0}};

const struct option seed_options[] = {
    {"api-version", 0, "1.NN", read_api_version, AT(server.run.harness.api.minor),
     "be exactly this release, and serve nothing else"},
    SEED_OPTION,
    {0},
};

const struct option judge_options[] = {
    {"scheduler-name", 0, "NAME", option_string, AT(server.run.judge.scheduler_name),
     "the subject's schedulerName (default-scheduler)"},
    {"grace", 0, "D", option_duration, AT(server.run.judge.grace),
     "the time the subject gets to take in an event (1s)"},
    {"deadline", 0, "D", read_length, AT(server.run.judge.deadline),
     "the time it gets to bind a pod or collect an orphan (45s)"},
    {0},
};

const struct option clock_options[] = {
    {"clock", 0, "skip|real", read_clock, AT(server.run.harness.clock),
     "skip the time in which a Go program only waits, or do not (skip)"},
    {0},
};

const struct option cluster_options[] = {
    {"load", 0, "PATH", option_list, AT(server.run.harness.preload.paths),
     "create the objects of a file or folder first (repeatable)"},
    {"simulate", 0, "PART,...", read_simulators, AT(server.run.harness.simulators),
     "also play these parts of a cluster"},
    {"webhook", 0, "MAPPING|off", read_webhook, AT(server.run.harness.webhooks),
     "where to call a webhook, or not to (repeatable)"},
    {"service-account", 0, "NS/NAME", read_account, AT(server.run.subject.service_account),
     "give the subject only the rights of this account"},
    {0},
};

const struct option launcher_options[] = {
    {"launcher", 0, "FILE", option_string, AT(launcher.path),
     "read the subject's command, companions and needs from here"},
    {"companion", 0, "WORDS", read_companion, AT(server.run.companions),
     "start this program too, and do not judge it (repeatable)"},
    {0},
};

const struct option plan_options[] = {
    {"faults-file", 0, "FILE", read_plan, AT(server.run.harness.faults),
     "read faults from here, one on each line"},
    {0},
};

const struct option json_options[] = {
    {"json", 0, NULL, option_flag, AT(prints_json), "print JSON"},
    {0},
};
