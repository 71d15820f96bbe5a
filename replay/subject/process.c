#include "replay/subject/process.h"
#include "replay/clock/followed.h"

#include "common/os/child.h"
#include "common/os/interrupt.h"
#include "replay/subject/guardian.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

bool process_start(struct process *process, struct process_options options, struct error *error)
{
    int log = options.log ? open(options.log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600) : -1;
    if (options.log && log < 0)
        return fail(error, "cannot write %s: %s", options.log, strerror(errno));
    struct guardian_options orders = {.arguments = options.arguments,
                                      .kubeconfig = options.kubeconfig,
                                      .log = log,
                                      .gate = -1,
                                      .takes_terminal = log < 0 && !options.is_in_background &&
                                                        tcgetpgrp(STDIN_FILENO) == getpgrp()};
    *process = (struct process){.has_terminal = orders.takes_terminal};
    if (options.skipper)
        process->followed = skipper_expect(options.skipper, &orders.gate);
    process->guardian = guardian_start(orders, &process->report, error);
    if (log >= 0)
        close(log);
    if (process->followed)
        followed_start(process->followed, process->guardian, orders.gate);
    if (process->followed && process->guardian)
        followed_await(process->followed, process->report);
    else if (process->followed)
        followed_end(process->followed, -1);
    if (!process->guardian)
        return fail_within(error, "cannot run %s", options.arguments[0]);
    int code = ECHILD; /* if the guardian is killed before it has said */
    if (guardian_receive(process->report, &code) && !code)
        return true;
    process_stop(process, true);
    return fail(error, "cannot run %s: %s", options.arguments[0], strerror(code));
}

int process_status(struct process *process)
{
    assert(process->guardian);
    int status = SIGKILL; /* if the guardian was killed, so was the command */
    guardian_receive(process->report, &status);
    return status;
}

/* We are in the background until then, where SIGTTOU would stop us for asking. */
static void take_back_terminal(void)
{
    void (*before)(int) = signal(SIGTTOU, SIG_IGN);
    tcsetpgrp(STDIN_FILENO, getpgrp());
    signal(SIGTTOU, before);
}

void process_stop(struct process *process, bool is_sudden)
{
    assert(process->guardian);
    guardian_send(process->report, is_sudden);
    if (process->followed)
        followed_end(process->followed, process->report);
    child_wait(process->guardian, process->report);
    if (process->has_terminal)
        take_back_terminal();
    *process = (struct process){0};
}

static void kill_process(void *process)
{
    process_stop(process, true);
}

static bool start_with_cleanup(struct process *process, struct process_options options,
                               struct error *error)
{
    INTERRUPTS_WAIT;
    if (!process_start(process, options, error))
        return false;
    interrupt_undo(kill_process, process);
    return true;
}

bool process_run(struct process_options options, nanoseconds timeout, struct error *error)
{
    struct process process;
    if (!start_with_cleanup(&process, options, error))
        return false;
    struct pollfd exited = {.fd = process.report, .events = POLLIN};
    poll(&exited, 1, (int)(timeout / MILLISECOND));
    INTERRUPTS_WAIT;
    interrupt_forget(&process);
    process_stop(&process, true);
    return true;
}

char *process_describe(int status)
{
    if (!WIFSIGNALED(status))
        return string_format("exited with code %d", WEXITSTATUS(status));
    const char *name = sigabbrev_np(WTERMSIG(status));
    return string_format("was killed by SIG%s", name ? name : "NAL");
}

int process_exit_code(int status)
{
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
