#include "common/kube/plugin.h"

#include "common/base/encoding.h"
#include "common/json/repeats.h"
#include "common/json/yaml.h"
#include "common/os/interrupt.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

/* Long enough for a person to sign in with a browser. */
#define PATIENCE (5 * MINUTE)
#define EXIT_CHECK (20 * MILLISECOND)
enum { CHUNK = 16 * 1024, LARGEST_OUTPUT = 1024 * 1024 };

struct plugin_run {
    struct clock *clock;
    const struct kubeconfig_exec *exec;
    pid_t process; /* 0 if there is none to wait for */
    int pipe;
    struct loop_poll *poll;
    struct buffer output;
    struct timer check;
    nanoseconds deadline;
    struct error failure;
    plugin_done *done;
    void *context;
};

static void end_process(void *context)
{
    struct plugin_run *run = context;
    if (run->process) {
        kill(run->process, SIGKILL);
        waitpid(run->process, NULL, 0);
    }
    run->process = 0;
}

void plugin_cancel(struct plugin_run *run)
{
    if (!run)
        return;
    end_process(run);
    interrupt_forget(run);
    timer_stop(run->clock, &run->check);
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
    if (!is_read || !text_is(json_get_word(json, "kind"), "ExecCredential"))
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

static void finish(struct plugin_run *run)
{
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

static void read_output(void *context)
{
    struct plugin_run *run = context;
    ssize_t size = -1;
    while (run->output.size <= LARGEST_OUTPUT &&
           (size = read(run->pipe, buffer_reserve(&run->output, CHUNK), CHUNK)) > 0)
        buffer_commit(&run->output, (size_t)size);
    if (run->output.size > LARGEST_OUTPUT)
        error_set(&run->failure, "it printed more than a megabyte");
    if (size == 0 || *run->failure.message) {
        loop_poll_free(run->poll);
        run->poll = NULL;
    }
}

/* The end of its output is no sign: a helper that it left behind may hold the pipe. */
static void check_exit(void *context)
{
    struct plugin_run *run = context;
    int status = 0;
    if (run->process && waitpid(run->process, &status, WNOHANG) != 0) {
        run->process = 0;
        read_output(run);
        if (WIFSIGNALED(status))
            error_set(&run->failure, "it was ended by signal %d", WTERMSIG(status));
        else if (WEXITSTATUS(status))
            error_set(&run->failure, "it exited with code %d", WEXITSTATUS(status));
    } else if (run->clock->now > run->deadline) {
        error_set(&run->failure, "it did not finish in %s", duration_format(PATIENCE).text);
    }
    if (!run->process || *run->failure.message)
        finish(run);
    else
        timer_after(run->clock, &run->check, EXIT_CHECK);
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

/* Returns 0 or an errno. Standard error stays ours, as plugins prompt and complain there. */
static int spawn(struct plugin_run *run, const struct kubeconfig *config, bool is_interactive)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return errno;
    run->pipe = ends[0];
    fcntl(run->pipe, F_SETFL, O_NONBLOCK);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    if (!is_interactive)
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawnattr_t attributes;
    sigset_t ignored_here;
    sigemptyset(&ignored_here);
    sigaddset(&ignored_here, SIGPIPE);
    sigaddset(&ignored_here, SIGXFSZ);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &ignored_here);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
    SCOPED(string_list_free) string_list variables = make_environment(config, is_interactive);
    char **arguments = run->exec->arguments.items;
    int code = posix_spawnp(&run->process, arguments[0], &actions, &attributes, arguments,
                            variables.items);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    close(ends[1]);
    return code;
}

struct plugin_run *plugin_start(struct loop *loop, const struct kubeconfig *config,
                                plugin_done *done, void *context)
{
    const struct kubeconfig_exec *exec = &config->exec;
    struct plugin_run *run = NEW(struct plugin_run);
    *run = (struct plugin_run){.clock = loop_clock(loop),
                               .exec = exec,
                               .pipe = -1,
                               .check = {.fire = check_exit, .context = run},
                               .deadline = loop_clock(loop)->now + PATIENCE,
                               .done = done,
                               .context = context};
    timer_after(run->clock, &run->check, 0);
    bool is_interactive = !string_equal(exec->interactive_mode, "Never") && isatty(STDIN_FILENO);
    if (!is_interactive && string_equal(exec->interactive_mode, "Always")) {
        error_set(&run->failure, "its interactiveMode is Always, and the input is no terminal");
        return run;
    }
    interrupt_undo(end_process, run);
    int code = spawn(run, config, is_interactive);
    if (code) {
        AUTO_BUFFER hint = {0};
        TEXT_EACH (line, text_of(code == ENOENT ? exec->install_hint : ""), '\n')
            if (text_trim(line).size)
                buffer_printf(&hint, "%s %.*s", hint.size ? "" : ".", TEXT_ARG(text_trim(line)));
        run->process = 0;
        error_set(&run->failure, "it cannot be run: %s%s", strerror(code), buffer_string(&hint));
    } else {
        run->poll = loop_poll_new(loop, run->pipe, LOOP_READABLE, read_output, run);
    }
    return run;
}
