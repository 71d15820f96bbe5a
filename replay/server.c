#include "replay/server.h"

#include "checks/verdict/explanation.h"
#include "common/base/encoding.h"
#include "common/os/file.h"
#include "common/os/interrupt.h"
#include "common/os/terminal.h"
#include "replay/control/control.h"

#include <inttypes.h>
#include <stdio.h>

struct server {
    const struct server_options *options;
    struct run run;
    struct playback playback; /* zeros without a tape */
    struct proxy *proxy;
    struct control *control;

    /* Temporary files, where the user has named none. */
    char *kubeconfig_folder, *kubeconfig;
    char *log_folder, *log;
};

static bool has_command(const struct server *server)
{
    return participant_has_command(&server->options->run.subject);
}

static bool is_judged(const struct server *server)
{
    return server->options->run.role;
}

/* With no tape there is no end to wait for: the run lasts until it is stopped. */
static bool is_live(const struct server *server)
{
    return !server->options->playback.tape;
}

/* Whether the user ends the run, with no wait for the subject to settle. */
static bool ends_at_will(const struct server *server)
{
    return is_live(server) || (!has_command(server) && server->playback.has_played);
}

/* Whether others are expected beside the subject. They must not be taken for it while it starts. */
static bool expects_onlookers(const struct server *server)
{
    return server->options->is_proxy || (is_live(server) && is_judged(server));
}

/* Without one nobody could get in, or look on. */
static bool needs_own_kubeconfig(const struct server *server)
{
    return !has_command(server) || expects_onlookers(server);
}

/* Setting up */

/* Makes a temporary folder, and names a file in it. */
static bool make_temporary(const char *name, char **folder, char **path, struct error *error)
{
    *folder = folder_create_temporary(error);
    if (*folder)
        *path = string_format("%s/%s", *folder, name);
    return *folder;
}

/* The release that the server is like, unless the user has named one. */
static int usual_release(const struct server_options *options)
{
    const char *tape = options->playback.tape;
    int recorded = tape ? player_release_of(tape) : ANY_RELEASE;
    if (recorded != ANY_RELEASE || options->is_proxy)
        return recorded;
    return command_release(&options->run.subject.command);
}

static bool complete_options(struct server *server, struct run_options *run, struct error *error)
{
    run->harness.api.usual_minor = usual_release(server->options);
    run->subject.needs_own_token = has_command(server) && expects_onlookers(server);
    run->harness.is_proxy = server->options->is_proxy;
    run->judge.is_replay = !is_live(server);
    if (!run->harness.kubeconfig_out && needs_own_kubeconfig(server)) {
        if (!make_temporary("kubeconfig", &server->kubeconfig_folder, &server->kubeconfig, error))
            return false;
        run->harness.kubeconfig_out = server->kubeconfig;
    }
    if (!run->subject.log && is_judged(server) && has_command(server)) {
        if (!make_temporary("subject.log", &server->log_folder, &server->log, error))
            return false;
        run->subject.log = server->log;
    }
    return true;
}

static bool add_proxy(struct server *server, struct error *error)
{
    struct harness *harness = &server->run.harness;
    const struct role *role = server->options->run.role;
    struct proxy_options options = server->options->proxy;
    options.mirrored = role ? role->mirrored : NULL;
    options.is_for_collector = role && role->deletes_orphans;
    options.mirrors_all = (role && !role->mirrored) || harness->options->save;
    server->proxy = proxy_new(harness->api, harness->loop, options, error);
    return server->proxy;
}

static bool load(struct fakeapi *api, const struct preload *preload, struct error *error)
{
    SCOPED(string_list_free) string_list warnings = {0};
    fakeapi_gather_warnings(api, &warnings);
    bool ok = load_preload(api, preload, error);
    fakeapi_gather_warnings(api, NULL);
    VECTOR_EACH (warning, &warnings)
        terminal_tell("warning: %s", *warning);
    return ok;
}

static bool set_up(struct server *server, struct error *error)
{
    const struct server_options *options = server->options;
    struct fakeapi *api = server->run.harness.api;
    if (options->is_proxy && !add_proxy(server, error))
        return false;
    run_add_checks(&server->run);
    if (options->is_proxy)
        return true;
    if (is_live(server))
        load_bootstrap(api);
    if (is_live(server) &&
        (options->run.subject.service_account || options->run.harness.auth.client_authority))
        auth_publish(api);
    if (!load(api, &options->run.harness.preload, error))
        return false;
    if (is_live(server))
        return simulation_add_nodes(api, options->nodes, error);
    return playback_open(&server->playback, &server->run, &options->playback, error);
}

/* Driving */

static void begin(void *context)
{
    struct server *server = context;
    if (!is_live(server)) {
        playback_begin(&server->playback);
        return;
    }
    if (is_judged(server))
        terminal_tell("the subject is watching, and its checks have begun");
    faults_follow_real_time(fakeapi_faults(server->run.harness.api), 0);
}

static void on_failure(void *server, const struct failure *failure)
{
    AUTO_BUFFER explanation = {0};
    if (is_live(server)) /* its verdict may be hours away */
        failure_explain(&explanation, failure);
    fprintf(stderr, "kubetape: the check %s has failed\n%s", failure->check,
            buffer_string(&explanation));
}

static bool is_paused(void *context)
{
    const struct server *server = context;
    return server->playback.player && player_state(server->playback.player).is_paused;
}

static struct driver driver_of(struct server *server)
{
    const struct role *role = server->options->run.role;
    struct driver driver = {.readiness = READY_WHEN_WATCHING,
                            .patience = NEVER,
                            .begin = begin,
                            .is_paused = is_paused,
                            .on_failure = on_failure,
                            .context = server};
    if (is_live(server) ? !role : !has_command(server)) {
        driver.readiness = READY_AT_ONCE;
    } else if (!is_live(server) && role) {
        driver.readiness = role->is_slow_to_start ? READY_AFTER_CANARY : READY_WHEN_WATCHING;
        driver.patience = server->options->playback.patience;
    }
    return driver;
}

static void announce(const struct server *server)
{
    const struct harness *harness = &server->run.harness;
    if (fakeapi_catalog(server->run.harness.api)->is_behind)
        terminal_tell(
            "the release is newer than kubetape's tables, so clients that accept JSON get it");
    terminal_tell("serving Kubernetes %s on %s with seed %" PRIu64,
                  fakeapi_catalog(harness->api)->version, harness->url, harness->options->api.seed);
    if (server->proxy)
        terminal_tell("%s go to the real cluster at %s",
                      server->options->proxy.is_read_only ? "reads" : "reads and WRITES",
                      proxy_server(server->proxy));
    if (needs_own_kubeconfig(server)) {
        AUTO_FREE char *path = shell_quote(harness->options->kubeconfig_out);
        terminal_tell("export KUBECONFIG=%s", path);
    }
    if (is_live(server) || is_judged(server)) /* a verdict tells of the gaps */
        return;
    SCOPED(missed_span_list_free) missed_span_list gaps = player_gaps(server->playback.player);
    if (gaps.count) {
        AUTO_FREE char *words = missed_spans_describe(&gaps);
        terminal_tell("%s", words);
    }
}

/* Ending */

/* Why a judged run cannot pass that the user has just stopped; or NULL. */
static char *explain_stop(struct server *server)
{
    struct run *run = &server->run;
    struct judge *judge = run->judge;
    const char *judged = judge->view.collections;
    if (!ends_at_will(server))
        return run->harness.interruption ? string_copy("the run was interrupted") : NULL;
    if (!activity_has_watched(&run->subject.activity))
        return NULL;
    if (server->proxy && judge_has_deadlines(judge))
        MAP_EACH (watched, &run->subject.activity.watched)
            if ((!judged || text_in_list(watched->key, judged)) &&
                proxy_is_blind_to(server->proxy, watched->key))
                return string_format("kubetape could not follow %s, which the subject watched",
                                     watched->key.data);
    if (run->began < 0)
        return string_copy("the run was stopped before its checks had begun");
    if (judge_is_waiting(judge) && !judge->is_deadline_off)
        return string_copy(
            "the run was stopped while the subject had work to do that was not yet overdue");
    return NULL;
}

/* Why a proxy's run cannot pass, once all its requests have ended; or NULL. */
static char *explain_unjudged(const struct server *server)
{
    uint64_t count = proxy_unjudged(server->proxy);
    if (!count)
        return NULL;
    return string_format("%" PRIu64 " of the subject's binds and deletions could not be judged: %s",
                         count,
                         server->options->proxy.is_read_only
                             ? "--read-only refused them"
                             : "kubetape could not tell what they did to the cluster");
}

/* A temporary log is kept if there may be something to look for in it. */
static void name_files(struct server *server, struct verdict *verdict)
{
    const struct run *run = &server->run;
    if (run->options.harness.save)
        verdict->files[FILE_TAPE] = string_copy(run->options.harness.save);
    bool is_abandoned =
        run->harness.interruption && !is_live(server) && verdict->outcome != VERDICT_FAIL;
    if (!run->options.subject.log ||
        (server->log && (verdict->outcome == VERDICT_PASS || is_abandoned)))
        return;
    verdict->files[FILE_LOG] = string_copy(run->options.subject.log);
    interrupt_forget_path(server->log_folder);
    string_replace(&server->log_folder, NULL);
}

static void print_verdict(struct server *server, struct verdict *verdict)
{
    AUTO_BUFFER summary = {0};
    if (!is_live(server))
        playback_summarise(&server->playback, verdict, &summary);
    name_files(server, verdict);
    AUTO_VERDICT shown = verdict_copy(verdict);
    run_add_log_tail(&server->run, &shown);
    AUTO_BUFFER text = {0};
    if (server->options->prints_json) {
        verdict_write(&text, &shown);
        puts(text.data);
        return;
    }
    verdict_explain(&text, &shown);
    terminal_print("%s %s (%s)", verdict_word(&shown), shown.name, verdict_times(&shown).text);
    printf("%s%s", buffer_string(&text), server->run.began >= 0 ? buffer_string(&summary) : "");
}

/* Returns the exit code. */
static int report(struct server *server, struct verdict *verdict, struct error *error)
{
    const struct run *run = &server->run;
    if (server->playback.problem && verdict->outcome != VERDICT_FAIL) {
        error_set(error, "%s", server->playback.problem);
        return OUTCOME_BAD_INPUT;
    }
    if (is_judged(server)) {
        print_verdict(server, verdict);
        return verdict_exit_code(verdict);
    }
    if (run->harness.interruption)
        return has_command(server) ? 128 + run->harness.interruption : OUTCOME_PASSED;
    if (run->subject.has_exited && process_exit_code(run->subject.status))
        return process_exit_code(run->subject.status);
    AUTO_FREE char *reason = verdict_gist(verdict);
    error_set(error, "%s", reason);
    return verdict_exit_code(verdict);
}

static const char *name_of(const struct server *server)
{
    if (server->proxy)
        return "proxy";
    return is_live(server) ? "serve" : server->options->playback.tape;
}

/* Returns the exit code. */
static int serve(struct server *server, const struct run_options *options, struct verdict *verdict,
                 struct error *error)
{
    struct run *run = &server->run;
    enum outcome outcome = run_open(run, options, error);
    if (outcome != OUTCOME_PASSED)
        return outcome;
    if (!set_up(server, error))
        return OUTCOME_BAD_INPUT;
    if (server->proxy && !proxy_connect(server->proxy, error))
        return OUTCOME_INCONCLUSIVE;
    server->control =
        control_new((struct control_parts){.harness = &run->harness,
                                           .judge = run->judge,
                                           .role = options->role ? options->role->name : NULL,
                                           .player = server->playback.player,
                                           .logs_requests = server->options->logs_requests});
    outcome = run_start(run, driver_of(server), error);
    if (outcome != OUTCOME_PASSED)
        return outcome;
    announce(server);
    run_serve(run);
    if (run->spoiled_by)
        return OUTCOME_INCONCLUSIVE;
    if (run->judge && !run->inconclusive_reason)
        run_add_reason(run, explain_stop(server));
    run_stop(run);
    if (run->judge && server->proxy && activity_has_watched(&run->subject.activity))
        run_add_reason(run, explain_unjudged(server));
    harness_report_faults(&run->harness);
    *verdict = run_decide(run, name_of(server));
    verdict_tell_of_real_time(verdict);
    return report(server, verdict, error);
}

/* Fails if the run could not be saved. */
static bool close_run(struct server *server, const struct verdict *verdict, struct error *error)
{
    run_release(&server->run);
    control_free(server->control);
    playback_close(&server->playback);
    proxy_finish(server->proxy);
    proxy_free(server->proxy);
    return run_close(&server->run, is_judged(server) && verdict->name ? verdict : NULL, error);
}

/* Returns the exit code. `*spoiled_by` is as in `struct run`, and the caller frees it. */
static int run_once(const struct server_options *options, char **spoiled_by, struct error *error)
{
    struct server server = {.options = options};
    struct run_options run = options->run;
    int code = OUTCOME_INCONCLUSIVE;
    if (complete_options(&server, &run, error)) {
        AUTO_VERDICT verdict = {0};
        code = serve(&server, &run, &verdict, error);
        if (!close_run(&server, &verdict, error) && !code)
            code = OUTCOME_INCONCLUSIVE;
    }
    char *folders[] = {server.kubeconfig_folder, server.log_folder};
    ARRAY_EACH (folder, folders) {
        if (*folder)
            folder_remove(*folder);
        free(*folder);
    }
    free(server.kubeconfig);
    free(server.log);
    *spoiled_by = server.run.spoiled_by;
    return code;
}

int server_run(const struct server_options *options, struct error *error)
{
    AUTO_FREE char *spoiled_by = NULL;
    int code = run_once(options, &spoiled_by, error);
    if (!spoiled_by)
        return code;
    terminal_tell("starting again on real time, because %s", spoiled_by);
    free(spoiled_by);
    struct server_options again = *options;
    again.run.harness.clock = CLOCK_CHOICE_REAL;
    return run_once(&again, &spoiled_by, error);
}
