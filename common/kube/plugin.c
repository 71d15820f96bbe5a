#include "common/kube/plugin.h"

#include "common/base/encoding.h"
#include "common/json/repeats.h"
#include "common/json/yaml.h"
#include "common/os/file.h"
#include "common/os/interrupt.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>
#include <uv.h>

/* Long enough for a person to sign in with a browser. */
#define TIMEOUT (5 * MINUTE)
enum { CHUNK = 16 * 1024, LARGEST_OUTPUT = 1024 * 1024 };

struct plugin_run {
    struct loop *loop;
    const struct kubeconfig_exec *exec;
    uv_process_t *process; /* NULL if none was started */
    bool is_running;
    int pipe;
    struct loop_poll *poll;
    struct buffer output;
    struct timer end; /* at the timeout, or at once when the outcome is known */
    struct error failure;
    plugin_done *done;
    void *context;
};

static void end_process(void *context)
{
    struct plugin_run *run = context;
    if (run->is_running) {
        kill(run->process->pid, SIGKILL);
        waitpid(run->process->pid, NULL, 0);
    }
    run->is_running = false;
}

static void free_handle(uv_handle_t *handle)
{
    free(handle);
}

void plugin_cancel(struct plugin_run *run)
{
    if (!run)
        return;
    INTERRUPTS_WAIT;
    end_process(run);
    interrupt_forget(run);
    if (run->process)
        uv_close((uv_handle_t *)run->process, free_handle);
    timer_stop(loop_clock(run->loop), &run->end);
    loop_poll_free(run->poll);
    if (run->pipe >= 0)
        close(run->pipe);
    buffer_free(&run->output);
    free(run);
}

static bool keep_first(void *kept, struct text json, UNUSED struct error *error)
{
    if (!((struct buffer *)kept)->size)
        json_drop_repeats(kept, json);
    return true;
}

/* client-go reads it as it reads a manifest, so it may be YAML. */
static bool read_credential(const struct plugin_run *run, struct buffer *credential,
                            struct plugin_result *result, struct error *error)
{
    bool is_read =
        yaml_each_document("output", buffer_text(&run->output), keep_first, credential, error);
    struct text json = buffer_text(credential);
    struct text kind = json_get_word(json, "kind"); /* client-go lets it be left out */
    if (!is_read ||
        !(kind.size ? text_is(kind, "ExecCredential") : json_get(json, "status").size > 0))
        return fail(error, "it did not print an ExecCredential in JSON or YAML");
    struct text version = json_get_word(json, "apiVersion");
    if (!text_is(version, run->exec->api_version))
        return fail(error, "it answered in %.*s, and the kubeconfig says %s", TEXT_ARG(version),
                    run->exec->api_version);
    struct text status = json_get(json, "status");
    bool has_certificate = json_get_word(status, "clientCertificateData").size;
    if (has_certificate != (json_get_word(status, "clientKeyData").size > 0))
        return fail(error, "it gave a certificate or a key, but not both");
    if (!has_certificate && !json_get_word(status, "token").size)
        return fail(error, "it gave neither a token nor a certificate");
    struct text expiry = json_get_word(status, "expirationTimestamp");
    struct timestamp parsed;
    if (expiry.size && !timestamp_parse(expiry, &parsed))
        return fail(error, "its expirationTimestamp is not in RFC 3339");
    /* Go prints the year 1 for a time that was never set. */
    if (expiry.size && parsed.seconds > 0 && parsed.seconds < NEVER / SECOND)
        result->expiry = parsed.seconds * SECOND + parsed.nanos;
    return true;
}

static void finish(void *context)
{
    struct plugin_run *run = context;
    if (run->is_running && !*run->failure.message)
        error_set(&run->failure, "it did not finish in %s", duration_format(TIMEOUT).text);
    struct plugin_result result = {.expiry = NEVER};
    AUTO_BUFFER credential = {0};
    struct error error = run->failure;
    if (*error.message || !read_credential(run, &credential, &result, &error)) {
        error_prefix(&error, "the credential plugin %s", run->exec->arguments.items[0]);
        result.problem = error.message;
        buffer_truncate(&credential, 0);
    }
    struct text json = buffer_text(&credential);
    AUTO_FREE char *token = json_get_string(json, "status.token");
    AUTO_FREE char *certificate = json_get_string(json, "status.clientCertificateData");
    AUTO_FREE char *key = json_get_string(json, "status.clientKeyData");
    result.token = token;
    result.certificate = certificate;
    result.key = key;
    struct plugin_run ended = *run;
    plugin_cancel(run);
    ended.done(ended.context, &result);
}

static void finish_soon(struct plugin_run *run)
{
    timer_after(loop_clock(run->loop), &run->end, 0);
}

static void read_output(void *context)
{
    struct plugin_run *run = context;
    ssize_t size = -1;
    while (run->output.size <= LARGEST_OUTPUT &&
           (size = read(run->pipe, buffer_reserve(&run->output, CHUNK), CHUNK)) > 0)
        buffer_commit(&run->output, (size_t)size);
    if (run->output.size > LARGEST_OUTPUT) {
        error_set(&run->failure, "it printed more than a megabyte");
        finish_soon(run);
    }
    if (size == 0 || *run->failure.message) {
        loop_poll_free(run->poll);
        run->poll = NULL;
    }
}

/* The end of its output is no sign: a helper that it left behind may hold the pipe. */
static void on_plugin_exit(uv_process_t *process, int64_t code, int signal)
{
    struct plugin_run *run = process->data;
    run->is_running = false;
    loop_refresh(run->loop);
    read_output(run);
    if (signal)
        error_set(&run->failure, "it was ended by signal %d", signal);
    else if (code)
        error_set(&run->failure, "it exited with code %d", (int)code);
    finish_soon(run);
}

static void write_cluster(struct buffer *json, const struct kubeconfig *config)
{
    json_write(json, ",'cluster':{'server':%s", config->server);
    if (*config->tls_server_name)
        json_write(json, ",'tls-server-name':%s", config->tls_server_name);
    if (config->tls.insecure)
        json_write(json, ",'insecure-skip-tls-verify':true");
    if (config->tls.authority.size) {
        json_write(json, ",'certificate-authority-data':'");
        base64_encode(json, buffer_text(&config->tls.authority));
        buffer_put(json, '"');
    }
    if (*config->proxy_url)
        json_write(json, ",'proxy-url':%s", config->proxy_url);
    json_write(json, ",'config':%.*s}", TEXT_ARG(text_of(config->exec.cluster_config)));
}

static void set_variable(string_list *variables, const char *assignment)
{
    size_t size = strcspn(assignment, "=") + 1;
    VECTOR_EACH (variable, variables) {
        if (strncmp(*variable, assignment, size) == 0) {
            string_replace(variable, string_copy(assignment));
            return;
        }
    }
    VECTOR_PUSH(variables, string_copy(assignment));
}

/* Ends with NULL. */
static string_list make_environment(const struct kubeconfig *config, bool is_interactive)
{
    string_list variables = {0};
    for (char **variable = environ; *variable; variable++)
        VECTOR_PUSH(&variables, string_copy(*variable));
    VECTOR_EACH (variable, &config->exec.environment)
        set_variable(&variables, *variable);
    AUTO_BUFFER request = {0};
    json_write(&request,
               "KUBERNETES_EXEC_INFO={'kind':'ExecCredential','apiVersion':%s,"
               "'spec':{'interactive':%.*s",
               config->exec.api_version, TEXT_ARG(json_truth(is_interactive)));
    if (config->exec.cluster_config)
        write_cluster(&request, config);
    buffer_add(&request, "}}");
    set_variable(&variables, request.data);
    VECTOR_PUSH(&variables, NULL);
    return variables;
}

/* libuv hears of an exit by that signal, which our own parent may have left blocked. */
static void unblock_sigchld(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigprocmask(SIG_UNBLOCK, &signals, NULL);
}

/* libuv does not pass on that a signal is ignored, so a plugin must then keep out of its way. */
static bool is_under_nohup(void)
{
    struct sigaction action;
    return sigaction(SIGHUP, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

/* Returns 0 or an errno. Standard error stays ours, as plugins prompt and complain there. */
static int spawn(struct plugin_run *run, const struct kubeconfig *config, bool is_interactive)
{
    /* As client-go does, look on our own PATH and not on one that the kubeconfig sets. */
    const char *name = run->exec->arguments.items[0];
    AUTO_FREE char *program = strchr(name, '/') ? string_copy(name) : path_find_program(name);
    if (!program)
        return ENOENT;
    /* libuv's own pipes are sockets, which a script cannot open as /dev/stdout. */
    uv_file ends[2];
    int code = uv_pipe(ends, UV_NONBLOCK_PIPE, 0);
    if (code)
        return -code;
    run->pipe = ends[0];
    uv_stdio_container_t streams[] = {
        {.flags = is_interactive ? UV_INHERIT_FD : UV_IGNORE, .data.fd = STDIN_FILENO},
        {.flags = UV_INHERIT_FD, .data.fd = ends[1]},
        {.flags = UV_INHERIT_FD, .data.fd = STDERR_FILENO},
    };
    SCOPED(string_list_free) string_list variables = make_environment(config, is_interactive);
    uv_process_options_t options = {.exit_cb = on_plugin_exit,
                                    .file = program,
                                    .args = run->exec->arguments.items,
                                    .env = variables.items,
                                    .stdio_count = COUNT(streams),
                                    .stdio = streams};
    if (is_under_nohup() && !is_interactive)
        options.flags = UV_PROCESS_DETACHED;
    unblock_sigchld();
    run->process = NEW(uv_process_t);
    run->process->data = run;
    INTERRUPTS_WAIT;
    code = uv_spawn(loop_uv(run->loop), run->process, &options);
    close(ends[1]);
    run->is_running = code == 0;
    interrupt_undo(end_process, run);
    return -code;
}

struct plugin_run *plugin_start(struct loop *loop, const struct kubeconfig *config,
                                plugin_done *done, void *context)
{
    const struct kubeconfig_exec *exec = &config->exec;
    struct plugin_run *run = NEW(struct plugin_run);
    *run = (struct plugin_run){.loop = loop,
                               .exec = exec,
                               .pipe = -1,
                               .end = {.fire = finish, .context = run},
                               .done = done,
                               .context = context};
    finish_soon(run); /* unless it starts */
    bool is_interactive = !string_equal(exec->interactive_mode, "Never") && isatty(STDIN_FILENO);
    if (!is_interactive && string_equal(exec->interactive_mode, "Always")) {
        error_set(&run->failure, "its interactiveMode is Always, and the input is no terminal");
        return run;
    }
    int code = spawn(run, config, is_interactive);
    if (code) {
        AUTO_BUFFER hint = {0};
        TEXT_EACH (line, text_of(code == ENOENT ? exec->install_hint : ""), '\n')
            if (text_trim(line).size)
                buffer_printf(&hint, "%s %.*s", hint.size ? "" : ".", TEXT_ARG(text_trim(line)));
        error_set(&run->failure, "it cannot be run: %s%s", strerror(code), buffer_string(&hint));
    } else {
        run->poll = loop_poll_new(loop, run->pipe, LOOP_READABLE, read_output, run);
        timer_after(loop_clock(loop), &run->end, TIMEOUT);
    }
    return run;
}
