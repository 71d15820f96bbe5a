#include "replay/harness/participant.h"

#include "common/kube/kubeconfig.h"
#include "common/os/file.h"
#include "fakeapi/extender.h"
#include "replay/harness/saver.h"
#include "replay/subject/log.h"

#include <assert.h>
#include <unistd.h>

static void end_process(struct participant *participant, bool is_sudden)
{
    loop_poll_free(participant->exit_poll);
    participant->exit_poll = NULL;
    if (participant->process.guardian)
        process_stop(&participant->process, is_sudden);
}

/* Only the program's name, as its arguments may hold a secret. */
static void note_process(const struct participant *participant, const char *note, const char *how)
{
    const struct participant_options *options = participant->options;
    saver_note(participant->harness->saver, "{'note':%s,'author':%s,'program':%s,'how':%s}", note,
               author_name(options->is_companion ? AUTHOR_COMPANION : AUTHOR_SUBJECT),
               path_name(options->command.words.items[0]), how);
}

static void report_exit(struct participant *participant, int status)
{
    AUTO_FREE char *how = process_describe(status);
    note_process(participant, "exit", how);
    participant->has_exited = true;
    participant->status = status;
    participant->events->on_exit(participant->context, status);
}

static void on_process_exit(void *context)
{
    struct participant *participant = context;
    int status = process_status(&participant->process);
    end_process(participant, true);
    report_exit(participant, status);
}

static bool start_process(struct participant *participant, struct error *error)
{
    assert(!participant->exit_poll);
    struct process_options options = {.arguments = participant->arguments.items,
                                      .kubeconfig = participant->kubeconfig,
                                      .log = participant->options->log,
                                      .is_in_background = participant->options->is_companion,
                                      .skipper = participant->harness->skipper};
    if (!process_start(&participant->process, options, error))
        return false;
    note_process(participant, "start", "starts");
    participant->exit_poll = loop_poll_new(participant->harness->loop, participant->process.report,
                                           LOOP_READABLE, on_process_exit, participant);
    return true;
}

static void restart(void *context)
{
    enum { CANNOT_RUN = 127 << 8 };
    struct participant *participant = context;
    struct error ignored;
    end_process(participant, true);
    activity_restarted(&participant->activity);
    participant->events->on_restart(participant->context);
    if (!start_process(participant, &ignored))
        report_exit(participant, CANNOT_RUN);
}

static void ask_for_restart(void *context)
{
    struct participant *participant = context;
    timer_after(participant->harness->clock, &participant->restart, 0);
}

bool participant_open(struct participant *participant, const struct participant_options *options,
                      struct harness *harness, struct error *error)
{
    *participant = (struct participant){.options = options,
                                        .harness = harness,
                                        .port_holder = -1,
                                        .restart = {.fire = restart, .context = participant}};
    if (options->is_companion)
        return true;
    fakeapi_expect_subject(harness->api, options->agent, options->needs_own_token);
    if (participant_has_command(options))
        faults_on_restart(fakeapi_faults(harness->api), ask_for_restart, participant);
    return !options->log || outfile_check(&log_file, options->log, error);
}

/* Returns its URL, which the caller frees; or NULL. */
static char *start_extender(struct participant *participant, struct error *error)
{
    struct harness *harness = participant->harness;
    struct address address = {"127.0.0.1", 0};
    participant->extender =
        http_server_new(harness->loop, &address, NULL, extender_serve, harness->api, error);
    if (!participant->extender)
        return NULL;
    return string_format("http://127.0.0.1:%d/%s", address.port,
                         fakeapi_token(harness->api, AUTHOR_SUBJECT));
}

static bool is_same_file(const char *log, const char *path)
{
    return log && path && !file_is_stream(path) && file_is_same(log, path);
}

/* Gives it a certificate in `certificates`, and a port, if it may want them. */
static bool prepare_webhooks(struct participant *participant, const char *certificates,
                             struct error *error)
{
    struct harness *harness = participant->harness;
    const struct command *command = &participant->options->command;
    if ((command_mentions(command, "{webhook-certs}") || webhook_server_is_needed(harness->api)) &&
        !webhook_server_certify(&harness->webhook_server, harness->api, harness->dialer,
                                certificates, error))
        return false;
    return !command_mentions(command, "{webhook-port}") ||
           webhook_server_choose_port(&harness->webhook_server, harness->dialer, error);
}

static bool run_as_account(struct participant *participant, struct error *error)
{
    struct fakeapi *api = participant->harness->api;
    if (!participant_has_command(participant->options))
        return fail(error, "it needs a COMMAND after --");
    refusals_start(&participant->refusals, api);
    return auth_run_subject_as(api, participant->options->service_account, error);
}

bool participant_start(struct participant *participant, const struct participant_events *events,
                       void *context, struct error *error)
{
    const struct participant_options *options = participant->options;
    const struct harness *harness = participant->harness;
    assert(harness->server);
    participant->events = events;
    participant->context = context;
    if (options->service_account && !run_as_account(participant, error))
        return fail_within(error, "--service-account");
    if (!participant_has_command(options))
        return true;
    if (is_same_file(options->log, harness->options->save) ||
        is_same_file(options->log, harness->options->kubeconfig_out))
        return fail(error, "--log names %s, which is another of this run's outputs", options->log);
    AUTO_FREE char *extender = NULL;
    if (options->has_extender || command_mentions(&options->command, "{extender}")) {
        extender = start_extender(participant, error);
        if (!extender)
            return false;
    }
    int number = tcp_reserve_port(&participant->port_holder, error);
    if (!number)
        return false;
    participant->folder = folder_create_temporary(error);
    if (!participant->folder)
        return false;
    participant->kubeconfig = string_format("%s/kubeconfig", participant->folder);
    AUTO_FREE char *port = string_format("%d", number);
    AUTO_FREE char *certificates = string_format("%s/" WEBHOOK_CERTIFICATES, participant->folder);
    if (!prepare_webhooks(participant, certificates, error))
        return false;
    AUTO_FREE char *webhook_port = string_format("%d", harness->webhook_server.port);
    struct placeholders values = {participant->kubeconfig,
                                  port,
                                  participant->folder,
                                  options->controllers ? options->controllers : "*",
                                  extender,
                                  certificates,
                                  webhook_port};
    struct short_string own = {0};
    if (options->is_companion)
        own = fakeapi_add_companion(harness->api);
    const char *token = *own.text ? own.text : fakeapi_token(harness->api, AUTHOR_SUBJECT);
    /* Only Go's servers are sure to share a port with its holder. */
    if (!options->command.launcher.size) {
        close(participant->port_holder);
        participant->port_holder = -1;
    }
    return kubeconfig_write(participant->kubeconfig, harness->url, buffer_text(&harness->authority),
                            token, error) &&
           command_expand(&options->command, &values, &participant->arguments, error) &&
           start_process(participant, error);
}

void participant_stop(struct participant *participant)
{
    if (!participant->harness)
        return;
    http_server_free(participant->extender);
    participant->extender = NULL;
    /* One whose output we keep is under test, and has nothing left to say. */
    end_process(participant, participant->options->log);
}

void participant_close(struct participant *participant)
{
    if (!participant->harness)
        return;
    participant_stop(participant);
    refusals_stop(&participant->refusals);
    activity_stop(&participant->activity);
    timer_stop(participant->harness->clock, &participant->restart);
    if (participant->folder)
        folder_remove(participant->folder);
    if (participant->port_holder >= 0)
        close(participant->port_holder);
    string_list_free(&participant->arguments);
    free(participant->folder);
    free(participant->kubeconfig);
    participant->harness = NULL;
}
