/* The commands that run a server. */
#include "tools/kubetape/families.h"

#include "common/os/file.h"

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

static bool read_nodes(void *slot, const char *value, struct error *error)
{
    enum { MOST_NODES = 100000 };
    return option_count(slot, value, error) &&
           (*(int64_t *)slot <= MOST_NODES || fail(error, "it may be at most %d", MOST_NODES));
}

static bool read_replay_speed(void *slot, const char *value, struct error *error)
{
    struct playback_options *playback = slot;
    playback->has_speed = true;
    return read_speed(&playback->player.speed, value, error);
}

static bool read_client_authority(void *slot, const char *value, struct error *error)
{
    struct settings *settings = slot;
    bool ok = file_read_text(value, &settings->client_authority, error);
    settings->server.run.harness.auth.client_authority = buffer_string(&settings->client_authority);
    return ok;
}

static const struct option serve_options[] = {
    {"nodes", 0, "N", read_nodes, AT(server.nodes), "start with N ready nodes"},
    {"client-ca", 0, "FILE", read_client_authority, 0,
     "accept client certificates that this authority has signed"},
    {0},
};

static const struct option certificate_options[] = {
    {"webhook-certs", 0, "DIR", option_string, AT(server.run.harness.webhook_certificates),
     "write a certificate for your webhooks' server here"},
    {0},
};

static const struct option server_options[] = {
    {"listen", 0, "HOST:PORT", read_address, AT(server.run.harness.listen),
     "where to listen (127.0.0.1:0, any free port)"},
    {"kubeconfig-out", 0, "FILE", option_string, AT(server.run.harness.kubeconfig_out),
     "write a kubeconfig here once ready"},
    {"fault", 0, "FAULT", option_list, AT(server.run.harness.faults),
     "inject a fault (repeatable)"},
    {"save", 0, "TAPE", option_string, AT(server.run.harness.save), "save the run as a new tape"},
    {"history", 0, "N", read_history, AT(server.run.harness.api.history),
     "revisions that a watch can resume from, or fall behind (10000)"},
    {"verbose", 'v', NULL, option_flag, AT(server.logs_requests),
     "log requests and faults on standard error"},
    {0},
};

static const struct option replay_options[] = {
    {"speed", 0, "N|max", read_replay_speed, AT(server.playback),
     "how many times faster than recorded (1)"},
    {"from", 0, "T", option_string, AT(server.playback.player.from),
     "start at this moment of the tape"},
    {"until", 0, "T", option_string, AT(server.playback.player.until),
     "end at this moment of the tape"},
    {"paused", 0, NULL, option_flag, AT(server.playback.player.is_paused),
     "wait for `kubetape player resume` or `step`"},
    {"only-orphans", 0, NULL, option_flag, AT(server.playback.only_orphans),
     "as gc: play deletions of objects whose owner stays"},
    {"take-over", 0, "NAME,...", option_string, AT(server.playback.taken_over),
     "as scheduler: hand the pods of these recorded schedulers to the subject"},
    {"settle", 0, "D", option_duration, AT(server.playback.settle),
     "how long the subject must be quiet at the end (2s)"},
    {"timeout", 0, "D", read_length, AT(server.playback.patience),
     "how long the subject may take to get ready, or to settle (1m)"},
    {0},
};

static const struct option proxy_options[] = {
    {"kubeconfig", 0, "FILE", option_string, AT(server.proxy.kubeconfig),
     "that of the real cluster"},
    {"context", 0, "NAME", option_string, AT(server.proxy.context), "the real cluster's context"},
    {"read-only", 0, NULL, option_flag, AT(server.proxy.is_read_only),
     "refuse every write, exec and port-forward with 403"},
    {"poke", 0, NULL, option_flag, AT(server.proxy.may_poke),
     "let kubetape change real nodes, which fitting-pod-binds needs"},
    {"keep-values", 0, "[KIND:]PATH", option_list, AT(server.run.harness.redaction.kept_paths),
     "save the values at this path unmasked (repeatable)"},
    {"redact", 0, "[KIND:]PATH", option_list, AT(server.run.harness.redaction.paths),
     "leave this field out of what is saved (repeatable)"},
    {"drop-configmap-data", 0, NULL, option_flag,
     AT(server.run.harness.redaction.drops_configmap_data), "leave out the data of ConfigMaps"},
    {0},
};

static const struct option subject_options[] = {
    {"as", 0, "scheduler|gc|controller", read_role, AT(server.run.role),
     "judge the subject in that role, withholding a tape's own decisions"},
    {"checks", 0, "CHECK,...", option_string, AT(server.run.judge.checks),
     "only these of the role's checks"},
    {"subject", 0, "AGENT", option_string, AT(server.run.subject.agent),
     "the subject is the client with this in its User-Agent"},
    {"log", 0, "FILE", option_string, AT(server.run.subject.log),
     "append the subject's output here"},
    {0},
};

static int serve(struct settings *settings, struct error *error)
{
    struct server_options *server = &settings->server;
    struct run_options *run = &server->run;
    struct command *command = &run->subject.command;
    server->prints_json = settings->prints_json;
    if (!run->role && (server->prints_json || run->judge.checks))
        return refuse(error, "--json and --checks are about a verdict, which needs --as");
    if (run->role && !server->playback.tape && !command->words.count && !run->subject.agent)
        return refuse(error,
                      "--as must know whom to judge: give a COMMAND after --, or part of the "
                      "subject's User-Agent with --subject");
    if (run->role && !judge_check_options(run->role->checks, &run->judge, error))
        return OUTCOME_BAD_INPUT;
    return run_options_prepare(run, error) ? server_run(server, error) : OUTCOME_BAD_INPUT;
}

/* Whether the user has asked for a pace, or for a way in from outside, where time is real. */
static bool is_on_real_time(const struct server_options *server)
{
    const struct harness_options *harness = &server->run.harness;
    return server->playback.has_speed || server->playback.player.is_paused ||
           harness->kubeconfig_out || harness->listen.port || server->run.subject.agent;
}

static int replay(struct settings *settings, struct error *error)
{
    struct server_options *server = &settings->server;
    const struct role *role = server->run.role;
    server->playback.tape = settings->line.operands.items[0];
    if (server->playback.only_orphans && !(role && role->takes_only_orphans))
        return refuse(error, "--only-orphans needs --as gc");
    if (server->playback.taken_over && !(role && role->takes_over))
        return refuse(error, "--take-over needs --as scheduler");
    enum clock_choice *clock = &server->run.harness.clock;
    if (*clock == CLOCK_CHOICE_SKIP && !settings->line.command.count)
        return refuse(error, "--clock skip needs a COMMAND after --");
    if (*clock == CLOCK_CHOICE_USUAL && settings->line.command.count && !is_on_real_time(server))
        *clock = CLOCK_CHOICE_SKIP;
    return serve(settings, error);
}

static int proxy(struct settings *settings, struct error *error)
{
    struct server_options *server = &settings->server;
    struct run_options *run = &server->run;
    struct redaction_options *redaction = &run->harness.redaction;
    server->is_proxy = true;
    /* What a launcher says of the cluster is for the fake. */
    run->harness.simulators = 0;
    run->harness.api.minor = ANY_RELEASE;
    redaction->masks_values = true;
    if (!host_is_loopback(run->harness.listen.host))
        return refuse(error,
                      "--listen: the proxy lends a real cluster's credentials to its clients, "
                      "so it listens on loopback only");
    if (!run->harness.save &&
        (redaction->kept_paths.count || redaction->paths.count || redaction->drops_configmap_data))
        return refuse(error, "--keep-values, --redact and --drop-configmap-data need --save");
    if (server->proxy.may_poke && (server->proxy.is_read_only || !(run->role && run->role->pokes)))
        return refuse(error, "--poke needs --as scheduler, and cannot go with --read-only");
    if (!server->proxy.may_poke && text_in_list(TEXT("fitting-pod-binds"), run->judge.checks))
        return refuse(error, "fitting-pod-binds must change real nodes; allow that with --poke");
    if (!server->proxy.is_read_only && !server->proxy.kubeconfig && !server->proxy.context)
        return refuse(error, "a misled subject's writes reach the real cluster, so name it with "
                             "--context NAME or --kubeconfig FILE, or give --read-only");
    return serve(settings, error);
}

const struct subcommand server_commands[] = {
    {.name = "serve",
     .usage = "[-- COMMAND...]",
     .summary = "Run a fake apiserver.",
     .details = "A COMMAND runs with KUBECONFIG set, and the server lasts as long as it does. "
                "Without one, the server says where its kubeconfig is and runs until Ctrl-C.",
     .example = "serve --load manifests/ -- kubectl get pods -o name",
     .run = serve,
     .options = {cluster_options, certificate_options, serve_options, server_options, plan_options,
                 seed_options, subject_options, launcher_options, judge_options, json_options}},
    {.name = "replay",
     .usage = "TAPE [-- COMMAND...]",
     .summary = "Play a tape through the fake apiserver.",
     .details = "The tape starts once the COMMAND is watching, and the run ends when that has "
                "settled after the last event. With --as it ends in a verdict.",
     .example =
         "replay incident.tape --as scheduler --fault 'recreate-node at=1s' -- kube-scheduler",
     .operands = 1,
     .run = replay,
     .options = {replay_options, cluster_options, certificate_options, clock_options,
                 server_options, plan_options, seed_options, subject_options, launcher_options,
                 judge_options, json_options}},
    {.name = "proxy",
     .usage = "[-- COMMAND...]",
     .summary = "Inject faults between a program and a real cluster.",
     .details = "Clients get the rights of your kubeconfig, and their writes reach the cluster "
                "unless you say --read-only. For writes, --context or --kubeconfig must name the "
                "cluster. It listens on loopback only.",
     .example =
         "proxy --context staging --kubeconfig-out proxy.yaml --read-only -- ./my-controller",
     .run = proxy,
     .options = {proxy_options, server_options, plan_options, seed_option, subject_options,
                 launcher_options, judge_options, json_options}},
    {0},
};
