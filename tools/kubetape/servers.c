/* The commands that run a server. */
#include "tools/kubetape/commands.h"

static bool read_address(void *slot, const char *value, struct error *error)
{
    return address_parse(text_of(value), -1, slot, error);
}

static bool read_history(void *slot, const char *value, struct error *error)
{
    int64_t count = 0;
    bool ok = option_count(&count, value, error);
    *(size_t *)slot = (size_t)count;
    return ok;
}

static bool read_speed(void *slot, const char *value, struct error *error)
{
    *(double *)slot = 0;
    return string_equal(value, "max") || read_factor(slot, value, error) ||
           fail(error, "\"%s\" is neither \"max\" nor a number from 0.001 to 1000000", value);
}

static bool read_role(void *slot, const char *value, struct error *error)
{
    return role_parse(text_of(value), "scheduler,gc", slot, error);
}

static const struct option serve_options[] = {
    {"load", 0, "PATH", option_list, AT(run.loads),
     "create the objects of a file or folder first (repeatable)"},
    {0},
};

static const struct option server_options[] = {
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

static const struct option replay_options[] = {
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

static int serve(struct settings *settings, struct error *error)
{
    struct command *command = &settings->run.stage.command;
    command->words = settings->line.command;
    return command_prepare(command, error) ? run_server(&settings->run, error) : OUTCOME_BAD_INPUT;
}

static int replay(struct settings *settings, struct error *error)
{
    struct run_options *run = &settings->run;
    run->tape = settings->line.operands.items[0];
    run->prints_json = settings->prints_json;
    if (run->judge.role == ROLE_NONE && (run->prints_json || run->judge.checks))
        return refuse(error, "--json and --checks are about a verdict, which needs --as");
    if (run->judge.role != ROLE_GC && run->only_orphans)
        return refuse(error, "--only-orphans needs --as gc");
    return judge_check_options(&run->judge, error) ? serve(settings, error) : OUTCOME_BAD_INPUT;
}

const struct subcommand server_commands[] = {
    {"serve",
     "[-- COMMAND...]",
     "Run a fake apiserver.",
     "serve --load manifests/ -- kubectl get pods -o name",
     0,
     serve,
     {serve_options, server_options, seed_options}},
    {"replay",
     "TAPE [-- COMMAND...]",
     "Play a tape through the fake apiserver.",
     "replay incident.tape --as scheduler --fault 'recreate-node at=1s' -- kube-scheduler",
     1,
     replay,
     {replay_options, judge_options, json_options, server_options, seed_options}},
    {0},
};
