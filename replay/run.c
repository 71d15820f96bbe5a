#include "replay/run.h"

#include "checks/canary.h"
#include "checks/verdict.h"
#include "common/base/encoding.h"
#include "common/json/write.h"
#include "common/os/file.h"
#include "common/os/interrupt.h"
#include "common/os/terminal.h"
#include "fakeapi/load.h"
#include "replay/control/control.h"
#include "replay/harness/activity.h"
#include "replay/player/masked_reads.h"
#include "replay/subject/log.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define POLL_PERIOD (20 * MILLISECOND)
#define SETTLE_POLL_PERIOD (200 * MILLISECOND)

struct run {
    struct run_options *options;
    struct harness harness;
    struct activity activity;
    struct judge *judge;
    struct withholder *withholder;
    struct player *player;
    struct masked_reads *masked_reads;
    struct proxy *proxy;
    struct control *control;
    struct canary canary;
    struct timer poll;
    char *log_folder, *log;

    nanoseconds began, played; /* negative until then */
    nanoseconds rested;        /* when the subject was last found to have settled */
    char *doubt;               /* why the run proves nothing */
    int exit_code;             /* the command's own */
    bool has_exited, has_bad_tape;
};

static bool has_command(const struct run *run)
{
    return run->options->harness.command.words.count;
}

/* With no tape there is no end to wait for: the run lasts until it is stopped. */
static bool is_live(const struct run *run)
{
    return !run->options->tape;
}

/* Whether the user ends the run, with no wait for the subject to settle. */
static bool ends_at_will(const struct run *run)
{
    return is_live(run) || (!has_command(run) && run->played >= 0);
}

/* Without one nobody could get in, or look on. */
static bool needs_own_kubeconfig(const struct run *run)
{
    const struct run_options *options = run->options;
    return !has_command(run) || options->is_proxy ||
           (is_live(run) && options->judge.role != ROLE_NONE);
}

static bool needs_canary(const struct run *run)
{
    return run->options->judge.role == ROLE_GC && has_command(run) && !is_live(run);
}

/* Takes `doubt`, which may be NULL. */
static void conclude(struct run *run, char *doubt)
{
    string_replace(&run->doubt, doubt);
    timer_stop(run->harness.clock, &run->poll);
    loop_stop(run->harness.loop);
}

static void give_up(struct run *run, const char *shortfall)
{
    conclude(run, string_format("the subject %s in %s", shortfall,
                                duration_format(run->options->patience).text));
}

static void poll_settled(void *context)
{
    struct run *run = context;
    struct clock *clock = run->harness.clock;
    timer_after(clock, &run->poll, SETTLE_POLL_PERIOD);
    if (activity_has_settled(&run->activity, run->options->settle)) {
        run->rested = clock->now;
        if (!run->judge || run->judge->failures.count || !judge_is_waiting(run->judge))
            conclude(run, NULL);
    } else if ((run->judge && run->judge->is_waiting && !run->judge->failures.count) ||
               faults_are_busy(run->harness.api->faults)) {
        run->rested = clock->now; /* our own pokes or faults stir it, and both will end */
    } else if (clock->now - MAX(run->rested, run->judge ? run->judge->progressed : 0) >=
               run->options->patience) {
        give_up(run, activity_shortfall(&run->activity));
    }
}

static void on_tape_end(void *context, const char *problem)
{
    struct run *run = context;
    run->rested = run->played = run->activity.last_stir = run->harness.clock->now;
    if (problem) {
        run->has_bad_tape = true;
        conclude(run, string_copy(problem));
        return;
    }
    terminal_tell("played %" PRIu64 " event%s%s", player_events(run->player),
                  noun_ending((long long)player_events(run->player)),
                  has_command(run) ? "" : "; serving until stopped");
    if (has_command(run)) {
        faults_wind_down(run->harness.api->faults);
        run->poll.fire = poll_settled;
        timer_after(run->harness.clock, &run->poll, 0);
    }
}

static void begin(struct run *run)
{
    run->began = run->harness.clock->now;
    if (run->judge)
        judge_begin(run->judge);
    if (run->judge && is_live(run))
        fputs("kubetape: the subject is watching, and its checks have begun\n", stderr);
    if (run->player)
        player_start(run->player, on_tape_end, run);
    else
        faults_follow_real_time(run->harness.api->faults, 0);
}

static void poll_ready(void *context)
{
    struct run *run = context;
    if (needs_canary(run) ? canary_has_returned(&run->canary) : activity_is_ready(&run->activity))
        begin(run);
    else if (!run->judge || is_live(run) ||
             run->harness.clock->now - run->rested < run->options->patience)
        timer_after(run->harness.clock, &run->poll, POLL_PERIOD);
    else if (needs_canary(run) && activity_has_watched(&run->activity))
        give_up(run, canary_shortfall(&run->canary));
    else
        give_up(run, activity_shortfall(&run->activity));
}

static void on_exit_of_subject(void *context, int status)
{
    struct run *run = context;
    run->has_exited = true;
    run->exit_code = process_exit_code(status);
    conclude(run, run->judge ? activity_judge_exit(&run->activity, run->judge, status) : NULL);
}

static void on_restart(void *context)
{
    struct run *run = context;
    activity_restarted(&run->activity);
    if (run->judge)
        judge_restarted(run->judge);
}

static void on_failure(void *run, const struct failure *failure)
{
    AUTO_BUFFER explanation = {0};
    if (is_live(run)) /* its verdict may be hours away */
        verdict_explain_failure(&explanation, failure);
    fprintf(stderr, "kubetape: the check %s has failed\n%s", failure->check,
            buffer_string(&explanation));
}

static bool prepare_checks(struct run *run, struct error *error)
{
    struct run_options *options = run->options;
    struct fakeapi *api = run->harness.api;
    enum role role = options->judge.role;
    options->harness.controllers = COLLECTOR_CONTROLLER;
    options->judge.is_replay = !is_live(run);
    options->judge.has_process = has_command(run);
    options->judge.runs_alone =
        command_runs_only_collector(&options->harness.command, options->harness.controllers);
    run->judge = judge_new(api, options->judge);
    run->judge->on_failure = on_failure;
    run->judge->context = run;
    run->canary = (struct canary){.api = api, .role = role};
    /* Whoever sets the steps while the subject is starting must not be taken for it. */
    api->has_seen_subject_token = is_live(run) && has_command(run);
    if (!is_live(run))
        options->player.withholder = run->withholder =
            role == ROLE_SCHEDULER ? withholder_for_scheduler(api, options->judge.scheduler_name)
                                   : withholder_for_collector(api, options->only_orphans);
    if (options->harness.log || !has_command(run))
        return true;
    if (!(run->log_folder = folder_create_temporary(error)))
        return false;
    options->harness.log = run->log = string_format("%s/subject.log", run->log_folder);
    return true;
}

static bool prepare_proxy(struct run *run, struct error *error)
{
    struct proxy_options options = run->options->proxy;
    enum role role = run->options->judge.role;
    options.mirrored = role == ROLE_SCHEDULER ? "nodes,pods" : NULL;
    options.is_for_collector = role == ROLE_GC;
    options.mirrors_all = role == ROLE_GC || run->options->harness.save;
    /* A bystander is never shown what only the subject should see. */
    run->harness.api->has_seen_subject_token = has_command(run);
    run->proxy = proxy_new(run->harness.api, run->harness.loop, options, error);
    return run->proxy;
}

static bool load(struct fakeapi *api, const string_list *paths, struct error *error)
{
    SCOPED(string_list_free) string_list warnings = {0};
    api->own_warnings = &warnings;
    bool ok = load_paths(api, paths, error);
    api->own_warnings = NULL;
    VECTOR_EACH (warning, &warnings)
        terminal_tell("warning: %s", *warning);
    return ok;
}

static bool prepare(struct run *run, struct error *error)
{
    struct run_options *options = run->options;
    struct fakeapi *api = run->harness.api;
    api->subject_agent = options->subject_agent;
    activity_start(&run->activity, api, options->judge.role);
    if ((options->is_proxy && !prepare_proxy(run, error)) ||
        (options->judge.role != ROLE_NONE && !prepare_checks(run, error)))
        return false;
    if (options->is_proxy)
        return true;
    if (!options->tape)
        load_bootstrap(api);
    else if (!(run->player = player_new(api, options->tape, options->player, error)))
        return false;
    if (run->player)
        run->masked_reads = masked_reads_new(api);
    return load(api, &options->loads, error) && simulation_add_nodes(api, options->nodes, error) &&
           (!needs_canary(run) || canary_release(&run->canary, error));
}

static void announce(const struct run *run)
{
    const struct harness_options *harness = &run->options->harness;
    terminal_tell("serving Kubernetes %s on %s with seed %" PRIu64 "",
                  run->harness.api->catalog.version, run->harness.url, harness->api.seed);
    if (run->proxy)
        terminal_tell("%s go to the real cluster at %s",
                      run->options->proxy.is_read_only ? "reads" : "reads and WRITES",
                      proxy_server(run->proxy));
    if (needs_own_kubeconfig(run)) {
        AUTO_FREE char *path = shell_quote(harness->kubeconfig_out);
        terminal_tell("export KUBECONFIG=%s", path);
    }
}

/* A verdict tells of them too. */
static void announce_gaps(const struct run *run)
{
    AUTO_BUFFER gaps = {0};
    player_write_gaps(run->player, &gaps);
    AUTO_FREE char *words = verdict_describe_gaps(buffer_text(&gaps));
    if (words)
        terminal_tell("%s", words);
}

static void report_faults(const struct run *run)
{
    VECTOR_EACH (each, &run->harness.api->faults->all) {
        const struct fault *fault = *each;
        terminal_tell("fault '%s' fired %" PRId64 " time%s%s", fault->text, fault->fired,
                      noun_ending(fault->fired),
                      fault->kind->is_out_of_contract ? " (out of contract)" : "");
        /* Only now is it sure that no definition will bring the resource. */
        struct error error;
        if (!fault->fired && !fault_check_resources(fault, &run->harness.api->catalog, &error))
            terminal_tell("%s", error.message);
    }
}

static const char *name_of(const struct run *run)
{
    return run->proxy ? "proxy" : is_live(run) ? "serve" : run->options->tape;
}

static void print_verdict(struct run *run, struct buffer *verdict, enum outcome outcome)
{
    const struct run_options *options = run->options;
    AUTO_BUFFER summary = {0};
    AUTO_BUFFER figures = {0};
    if (run->withholder) {
        run->withholder->summarise(run->withholder, &summary, &figures);
        json_edit(verdict, "summary", buffer_text(&figures));
    }
    if (run->player) {
        AUTO_BUFFER gaps = {0};
        player_write_gaps(run->player, &gaps);
        json_edit(verdict, "gaps", buffer_text(&gaps));
    }
    if (options->harness.save)
        json_edit_string(verdict, "tape", options->harness.save);
    bool is_abandoned = run->harness.interruption && !is_live(run) && outcome != OUTCOME_FAILED;
    if (options->harness.log && (!run->log || (outcome != OUTCOME_PASSED && !is_abandoned))) {
        json_edit_string(verdict, "log", options->harness.log);
        interrupt_forget_path(run->log_folder);
        string_replace(&run->log_folder, NULL); /* it stays */
    }
    AUTO_BUFFER shown = {0};
    buffer_append(&shown, buffer_text(verdict));
    if (run->has_exited && options->harness.log)
        log_add_tail(&shown, options->harness.log);
    if (options->prints_json) {
        puts(shown.data);
        return;
    }
    AUTO_BUFFER explanation = {0};
    verdict_explain(&explanation, buffer_text(&shown));
    terminal_print("%s %s (%.1fs)", verdict_word(buffer_text(verdict)), name_of(run),
                   verdict_seconds(buffer_text(verdict)));
    printf("%s%s", buffer_string(&explanation), run->began >= 0 ? buffer_string(&summary) : "");
}

static int decide(struct run *run, struct buffer *verdict, struct error *error)
{
    const struct harness *harness = &run->harness;
    report_faults(run);
    bool is_cut_short = harness->interruption && !ends_at_will(run);
    if (run->judge && !run->doubt && is_cut_short)
        run->doubt = string_copy("the run was interrupted");
    else if (run->judge && !run->doubt && !activity_has_watched(&run->activity))
        run->doubt = string_format("the subject %s", activity_shortfall(&run->activity));
    else if (run->judge && !run->doubt && run->proxy && proxy_unjudged(run->proxy))
        run->doubt = string_format("%" PRIu64
                                   " of the subject's binds and deletions could not be judged: %s",
                                   proxy_unjudged(run->proxy),
                                   run->options->proxy.is_read_only
                                       ? "--read-only refused them"
                                       : "kubetape could not tell what they did to the cluster");
    enum outcome outcome = verdict_write(verdict, name_of(run), harness->api, run->judge,
                                         run->doubt, harness->clock->now - MAX(run->began, 0));
    if (run->has_bad_tape && outcome != OUTCOME_FAILED) {
        error_set(error, "%s", run->doubt);
        return OUTCOME_BAD_INPUT;
    }
    if (run->judge) {
        print_verdict(run, verdict, outcome);
        return outcome;
    }
    if (harness->interruption)
        return has_command(run) ? 128 + harness->interruption : OUTCOME_PASSED;
    if (run->exit_code)
        return run->exit_code;
    AUTO_FREE char *reason = verdict_gist(buffer_text(verdict));
    error_set(error, "%s", reason);
    return outcome;
}

/* Why such a run cannot pass if it ends now; or NULL. */
static char *doubt_at_stop(struct run *run)
{
    struct judge *judge = run->judge;
    const char *judged = judge->view.collections;
    if (run->proxy && judge_has_deadlines(judge))
        MAP_EACH (watched, &run->activity.watched)
            if ((!judged || text_in_list(watched->key, judged)) &&
                proxy_is_blind_to(run->proxy, watched->key))
                return string_format("kubetape could not follow %s, which the subject watched",
                                     watched->key.data);
    if (run->began < 0)
        return string_copy("the run was stopped before its checks had begun");
    if (judge_is_waiting(judge) && !judge->is_deadline_off)
        return string_copy(
            "the run was stopped while the subject had work to do that was not yet overdue");
    return NULL;
}

/* The release that the server is like, unless the user has named one. */
static int usual_release(const struct run_options *options)
{
    int recorded = options->tape ? player_release_of(options->tape) : ANY_RELEASE;
    if (recorded != ANY_RELEASE || options->is_proxy)
        return recorded;
    return options->harness.command.minor;
}

static int perform(struct run *run, struct buffer *verdict, struct error *error)
{
    static const struct harness_events events = {on_exit_of_subject, on_restart};
    run->options->harness.api.usual_minor = usual_release(run->options);
    if (!harness_open(&run->harness, &run->options->harness, error))
        return run->harness.loop ? OUTCOME_BAD_INPUT : OUTCOME_INCONCLUSIVE;
    if (!prepare(run, error))
        return OUTCOME_BAD_INPUT;
    if (run->proxy && !proxy_connect(run->proxy, error))
        return OUTCOME_INCONCLUSIVE;
    run->control = control_new((struct control_parts){&run->harness, run->judge, run->player,
                                                      run->options->logs_requests});
    if (!harness_start(&run->harness, &events, run, error))
        return run->harness.server ? OUTCOME_BAD_INPUT : OUTCOME_INCONCLUSIVE;
    announce(run);
    if (run->player && !run->judge)
        announce_gaps(run);
    run->rested = run->harness.clock->now;
    if (is_live(run) ? run->judge != NULL : has_command(run))
        timer_after(run->harness.clock, &run->poll, 0);
    else
        begin(run);
    loop_run(run->harness.loop);
    if (ends_at_will(run) && run->judge && !run->doubt && activity_has_watched(&run->activity))
        run->doubt = doubt_at_stop(run);
    if (run->judge)
        judge_finish(run->judge);
    harness_stop(&run->harness);
    return decide(run, verdict, error);
}

int run_server(struct run_options *options, struct error *error)
{
    struct run run = {.options = options,
                      .poll = {.fire = poll_ready, .context = &run},
                      .began = -1,
                      .played = -1};
    AUTO_FREE char *folder = NULL;
    AUTO_FREE char *kubeconfig = NULL;
    if (!options->harness.kubeconfig_out && needs_own_kubeconfig(&run)) {
        if (!(folder = folder_create_temporary(error)))
            return OUTCOME_INCONCLUSIVE;
        options->harness.kubeconfig_out = kubeconfig = string_format("%s/kubeconfig", folder);
    }
    AUTO_BUFFER verdict = {0};
    int code = perform(&run, &verdict, error);
    harness_stop(&run.harness);
    if (run.harness.loop)
        timer_stop(run.harness.clock, &run.poll);
    control_free(run.control);
    masked_reads_free(run.masked_reads);
    player_free(run.player);
    if (run.withholder)
        run.withholder->free(run.withholder);
    judge_free(run.judge);
    activity_stop(&run.activity);
    proxy_finish(run.proxy);
    proxy_free(run.proxy);
    if (!harness_close(&run.harness, run.judge ? buffer_text(&verdict) : NO_TEXT, error) && !code)
        code = OUTCOME_INCONCLUSIVE;
    const char *folders[] = {folder, run.log_folder};
    ARRAY_EACH (temporary, folders)
        if (*temporary)
            folder_remove(*temporary);
    free(run.log_folder);
    free(run.log);
    free(run.doubt);
    return code;
}
