#include "replay/harness/harness.h"

#include "common/json/write.h"
#include "common/kube/kubeconfig.h"
#include "common/os/file.h"
#include "fakeapi/extender.h"
#include "replay/harness/saver.h"
#include "replay/subject/log.h"
#include "tape/tape.h"

#include <unistd.h>

static void end_subject(struct harness *harness, bool is_sudden)
{
    loop_poll_free(harness->exit_poll);
    harness->exit_poll = NULL;
    if (harness->process.guardian)
        process_stop(&harness->process, is_sudden);
}

static void report_exit(struct harness *harness, int status)
{
    if (harness->events->on_exit)
        harness->events->on_exit(harness->context, status);
}

static void on_subject_exit(void *context)
{
    struct harness *harness = context;
    int status = process_status(&harness->process);
    end_subject(harness, true);
    report_exit(harness, status);
}

static bool run_subject(struct harness *harness, struct error *error)
{
    struct process_options options = {harness->arguments.items, harness->kubeconfig,
                                      harness->options->log};
    if (!process_start(&harness->process, options, error))
        return false;
    harness->exit_poll = loop_poll_new(harness->loop, harness->process.report, LOOP_READABLE,
                                       on_subject_exit, harness);
    return true;
}

static void restart_subject(void *context)
{
    enum { CANNOT_RUN = 127 << 8 };
    struct harness *harness = context;
    struct error ignored;
    end_subject(harness, true);
    if (harness->events->on_restart)
        harness->events->on_restart(harness->context);
    if (!run_subject(harness, &ignored))
        report_exit(harness, CANNOT_RUN);
}

static void ask_for_restart(void *context)
{
    struct harness *harness = context;
    timer_after(harness->clock, &harness->restart, 0);
}

static void on_interrupt(void *context, int signal)
{
    struct harness *harness = context;
    harness->interruption = signal;
    loop_stop(harness->loop);
}

struct fault *harness_parse_fault(const struct harness *harness, const char *text,
                                  struct error *error)
{
    struct fault *fault = fault_parse(text, error);
    if (fault && fault->kind->needs_subject && !harness->options->command.words.count) {
        error_set(error, "there is no subject to restart; give a COMMAND after --");
        fault_free(fault);
        fault = NULL;
    }
    if (!fault)
        error_prefix(error, "fault '%s'", text);
    return fault;
}

struct fault *harness_add_fault(struct harness *harness, const char *text, struct error *error)
{
    struct fault *fault = harness_parse_fault(harness, text, error);
    if (fault)
        faults_add(harness->api->faults, fault);
    return fault;
}

static bool check_outputs(const struct harness_options *options, struct error *error)
{
    if (options->kubeconfig_out &&
        !outfile_check_place(&kubeconfig_file, options->kubeconfig_out, error))
        return false;
    if (options->log && !outfile_check(&log_file, options->log, error))
        return false;
    return !options->save || tape_check_new(options->save, error);
}

bool harness_open(struct harness *harness, const struct harness_options *options,
                  struct error *error)
{
    *harness = (struct harness){.options = options,
                                .port_holder = -1,
                                .restart = {.fire = restart_subject, .context = harness}};
    if (!(harness->loop = loop_new(error)))
        return false;
    harness->clock = loop_clock(harness->loop);
    harness->api = fakeapi_new(harness->clock, options->api);
    harness->api->faults->restart = ask_for_restart;
    harness->api->faults->restart_context = harness;
    VECTOR_EACH (text, &options->faults)
        if (!harness_add_fault(harness, *text, error))
            return false;
    return check_outputs(options, error) &&
           (harness->redactor = redactor_new(&options->redaction, error));
}

/* Returns its URL, which the caller frees; or NULL. */
static char *start_extender(struct harness *harness, struct error *error)
{
    struct address address = {"127.0.0.1", 0};
    harness->extender =
        http_server_new(harness->loop, &address, NULL, extender_serve, harness->api, error);
    return harness->extender ? string_format("http://127.0.0.1:%d/%s", address.port,
                                             harness->api->subject_token.text)
                             : NULL;
}

static bool is_also_log(const struct harness_options *options, const char *path)
{
    return options->log && path && !file_is_stream(path) && file_is_same(options->log, path);
}

static bool start_subject(struct harness *harness, struct text authority, struct error *error)
{
    const struct harness_options *options = harness->options;
    if (is_also_log(options, options->save) || is_also_log(options, options->kubeconfig_out))
        return fail(error, "--log names %s, which is another of this run's outputs", options->log);
    AUTO_FREE char *extender = NULL;
    if ((options->has_extender || command_mentions(&options->command, "{extender}")) &&
        !(extender = start_extender(harness, error)))
        return false;
    int number = tcp_reserve_port(&harness->port_holder, error);
    if (!number || !(harness->folder = folder_create_temporary(error)))
        return false;
    harness->kubeconfig = string_format("%s/kubeconfig", harness->folder);
    AUTO_FREE char *port = string_format("%d", number);
    struct placeholders values = {harness->kubeconfig, port, harness->folder,
                                  options->controllers ? options->controllers : "*", extender};
    /* Only Go's servers are sure to share a port with its holder. */
    if (!options->command.launcher.size) {
        close(harness->port_holder);
        harness->port_holder = -1;
    }
    return kubeconfig_write(harness->kubeconfig, harness->url, authority,
                            harness->api->subject_token.text, error) &&
           command_expand(&options->command, &values, &harness->arguments, error) &&
           run_subject(harness, error);
}

static void serve(void *context, struct http_stream *stream)
{
    struct harness *harness = context;
    if (!harness->intercept || !harness->intercept(harness->interceptor, stream))
        fakeapi_serve(harness->api, stream);
}

bool harness_start(struct harness *harness, const struct harness_events *events, void *context,
                   struct error *error)
{
    const struct harness_options *options = harness->options;
    struct address address = options->listen;
    AUTO_BUFFER authority = {0};
    harness->events = events;
    harness->context = context;
    loop_refresh(harness->loop);
    loop_on_interrupt(harness->loop, on_interrupt, harness);
    if (!(harness->tls = tls_server_new(address.host, &authority, error)) ||
        !(harness->server =
              http_server_new(harness->loop, &address, harness->tls, serve, harness, error)))
        return false;
    if (text_in_list(text_of(address.host), ",0.0.0.0,::"))
        strcpy(address.host, "127.0.0.1"); /* NOLINT: it fits */
    harness->api->address = address_format(&address);
    harness->url = string_format("https://%s", harness->api->address);
    if (options->save &&
        !(harness->saver = saver_new(harness->api, options->save, harness->redactor, error)))
        return false;
    harness->simulation = simulation_start(harness->api, options->simulators);
    if (options->kubeconfig_out &&
        !kubeconfig_write(options->kubeconfig_out, harness->url, buffer_text(&authority),
                          harness->api->token.text, error))
        return false;
    return !options->command.words.count || start_subject(harness, buffer_text(&authority), error);
}

void harness_stop(struct harness *harness)
{
    http_server_free(harness->server);
    http_server_free(harness->extender);
    harness->server = harness->extender = NULL;
    /* One whose output we keep is under test, and has nothing left to say. */
    end_subject(harness, harness->options->log);
}

bool harness_close(struct harness *harness, struct text verdict, struct error *error)
{
    harness_stop(harness);
    if (harness->saver && verdict.size) {
        AUTO_BUFFER note = {0};
        json_write(&note, "{'note':'verdict','verdict':%.*s}", TEXT_ARG(verdict));
        saver_note(harness->saver, buffer_text(&note));
    }
    bool ok = !harness->saver || saver_close(harness->saver, error);
    if (harness->folder)
        folder_remove(harness->folder);
    if (harness->port_holder >= 0)
        close(harness->port_holder);
    if (harness->loop)
        timer_stop(harness->clock, &harness->restart);
    redactor_free(harness->redactor);
    simulation_free(harness->simulation);
    fakeapi_free(harness->api);
    tls_context_free(harness->tls);
    loop_free(harness->loop);
    string_list_free(&harness->arguments);
    free(harness->folder);
    free(harness->kubeconfig);
    free(harness->url);
    return ok;
}
