#include "replay/harness/stage.h"

#include "common/json/write.h"
#include "common/kube/kubeconfig.h"
#include "common/os/file.h"
#include "fakeapi/extender.h"
#include "replay/harness/saver.h"
#include "replay/subject/log.h"
#include "tape/tape.h"

#include <unistd.h>

static void end_subject(struct stage *stage, bool is_sudden)
{
    loop_poll_free(stage->exit_poll);
    stage->exit_poll = NULL;
    if (stage->process.guardian)
        process_stop(&stage->process, is_sudden);
}

static void report_exit(struct stage *stage, int status)
{
    if (stage->events->on_exit)
        stage->events->on_exit(stage->context, status);
}

static void on_subject_exit(void *context)
{
    struct stage *stage = context;
    int status = process_status(&stage->process);
    end_subject(stage, true);
    report_exit(stage, status);
}

static bool run_subject(struct stage *stage, struct error *error)
{
    struct process_options options = {stage->arguments.items, stage->kubeconfig,
                                      stage->options->log};
    if (!process_start(&stage->process, options, error))
        return false;
    stage->exit_poll =
        loop_poll_new(stage->loop, stage->process.report, LOOP_READABLE, on_subject_exit, stage);
    return true;
}

static void restart_subject(void *context)
{
    enum { CANNOT_RUN = 127 << 8 };
    struct stage *stage = context;
    struct error ignored;
    end_subject(stage, true);
    if (stage->events->on_restart)
        stage->events->on_restart(stage->context);
    if (!run_subject(stage, &ignored))
        report_exit(stage, CANNOT_RUN);
}

static void ask_for_restart(void *context)
{
    struct stage *stage = context;
    timer_after(stage->clock, &stage->restart, 0);
}

static void on_interrupt(void *context, int signal)
{
    struct stage *stage = context;
    stage->interruption = signal;
    loop_stop(stage->loop);
}

struct fault *stage_parse_fault(const struct stage *stage, const char *text, struct error *error)
{
    struct fault *fault = fault_parse(text, error);
    if (fault && fault->kind->needs_subject && !stage->options->command.words.count) {
        error_set(error, "there is no subject to restart; give a COMMAND after --");
        fault_free(fault);
        fault = NULL;
    }
    if (!fault)
        error_prefix(error, "fault '%s'", text);
    return fault;
}

struct fault *stage_add_fault(struct stage *stage, const char *text, struct error *error)
{
    struct fault *fault = stage_parse_fault(stage, text, error);
    if (fault)
        faults_add(stage->api->faults, fault);
    return fault;
}

static bool check_outputs(const struct stage_options *options, struct error *error)
{
    if (options->kubeconfig_out &&
        !outfile_check_place(&kubeconfig_file, options->kubeconfig_out, error))
        return false;
    if (options->log && !outfile_check(&log_file, options->log, error))
        return false;
    return !options->save || tape_check_new(options->save, error);
}

bool stage_open(struct stage *stage, const struct stage_options *options, struct error *error)
{
    *stage = (struct stage){.options = options,
                            .port_holder = -1,
                            .restart = {.fire = restart_subject, .context = stage}};
    if (!(stage->loop = loop_new(error)))
        return false;
    stage->clock = loop_clock(stage->loop);
    stage->api = fakeapi_new(stage->clock, options->api);
    stage->api->faults->restart = ask_for_restart;
    stage->api->faults->restart_context = stage;
    VECTOR_EACH (text, &options->faults)
        if (!stage_add_fault(stage, *text, error))
            return false;
    return check_outputs(options, error) &&
           (stage->redactor = redactor_new(&options->redaction, error));
}

/* Returns its URL, which the caller frees; or NULL. */
static char *start_extender(struct stage *stage, struct error *error)
{
    struct address address = {"127.0.0.1", 0};
    stage->extender =
        http_server_new(stage->loop, &address, NULL, extender_serve, stage->api, error);
    return stage->extender ? string_format("http://127.0.0.1:%d/%s", address.port,
                                           stage->api->subject_token.text)
                           : NULL;
}

static bool is_also_log(const struct stage_options *options, const char *path)
{
    return options->log && path && !file_is_stream(path) && file_is_same(options->log, path);
}

static bool start_subject(struct stage *stage, struct text authority, struct error *error)
{
    const struct stage_options *options = stage->options;
    if (is_also_log(options, options->save) || is_also_log(options, options->kubeconfig_out))
        return fail(error, "--log names %s, which is another of this run's outputs", options->log);
    AUTO_FREE char *extender = NULL;
    if ((options->has_extender || command_mentions(&options->command, "{extender}")) &&
        !(extender = start_extender(stage, error)))
        return false;
    int number = tcp_reserve_port(&stage->port_holder, error);
    if (!number || !(stage->folder = folder_create_temporary(error)))
        return false;
    stage->kubeconfig = string_format("%s/kubeconfig", stage->folder);
    AUTO_FREE char *port = string_format("%d", number);
    struct placeholders values = {stage->kubeconfig, port, stage->folder,
                                  options->controllers ? options->controllers : "*", extender};
    /* Only Go's servers are sure to share a port with its holder. */
    if (!options->command.launcher.size) {
        close(stage->port_holder);
        stage->port_holder = -1;
    }
    return kubeconfig_write(stage->kubeconfig, stage->url, authority,
                            stage->api->subject_token.text, error) &&
           command_expand(&options->command, &values, &stage->arguments, error) &&
           run_subject(stage, error);
}

static void serve(void *context, struct http_stream *stream)
{
    struct stage *stage = context;
    if (!stage->intercept || !stage->intercept(stage->interceptor, stream))
        fakeapi_serve(stage->api, stream);
}

bool stage_start(struct stage *stage, const struct stage_events *events, void *context,
                 struct error *error)
{
    const struct stage_options *options = stage->options;
    struct address address = options->listen;
    AUTO_BUFFER authority = {0};
    stage->events = events;
    stage->context = context;
    loop_refresh(stage->loop);
    loop_on_interrupt(stage->loop, on_interrupt, stage);
    if (!(stage->tls = tls_server_new(address.host, &authority, error)) ||
        !(stage->server = http_server_new(stage->loop, &address, stage->tls, serve, stage, error)))
        return false;
    if (text_in_list(text_of(address.host), ",0.0.0.0,::"))
        strcpy(address.host, "127.0.0.1"); /* NOLINT: it fits */
    stage->api->address = address_format(&address);
    stage->url = string_format("https://%s", stage->api->address);
    if (options->save &&
        !(stage->saver = saver_new(stage->api, options->save, stage->redactor, error)))
        return false;
    stage->simulation = simulation_start(stage->api, options->simulators);
    if (options->kubeconfig_out &&
        !kubeconfig_write(options->kubeconfig_out, stage->url, buffer_text(&authority),
                          stage->api->token.text, error))
        return false;
    return !options->command.words.count || start_subject(stage, buffer_text(&authority), error);
}

void stage_stop(struct stage *stage)
{
    http_server_free(stage->server);
    http_server_free(stage->extender);
    stage->server = stage->extender = NULL;
    /* One whose output we keep is under test, and has nothing left to say. */
    end_subject(stage, stage->options->log);
}

bool stage_close(struct stage *stage, struct text verdict, struct error *error)
{
    stage_stop(stage);
    if (stage->saver && verdict.size) {
        AUTO_BUFFER note = {0};
        json_write(&note, "{'note':'verdict','verdict':%.*s}", TEXT_ARG(verdict));
        saver_note(stage->saver, buffer_text(&note));
    }
    bool ok = !stage->saver || saver_close(stage->saver, error);
    if (stage->folder)
        folder_remove(stage->folder);
    if (stage->port_holder >= 0)
        close(stage->port_holder);
    if (stage->loop)
        timer_stop(stage->clock, &stage->restart);
    redactor_free(stage->redactor);
    simulation_free(stage->simulation);
    fakeapi_free(stage->api);
    tls_context_free(stage->tls);
    loop_free(stage->loop);
    string_list_free(&stage->arguments);
    free(stage->folder);
    free(stage->kubeconfig);
    free(stage->url);
    return ok;
}
