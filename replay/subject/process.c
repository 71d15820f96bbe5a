#include "replay/subject/process.h"

#include "replay/subject/guardian.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

bool process_start(struct process *process, struct process_options options, struct error *error)
{
    int log = options.log ? open(options.log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600) : -1;
    if (options.log && log < 0)
        return fail(error, "cannot write %s: %s", options.log, strerror(errno));
    int control[2] = {-1, -1}, report[2];
    if (pipe2(control, O_CLOEXEC) || pipe2(report, O_CLOEXEC)) {
        error_set(error, "cannot make a pipe: %s", strerror(errno));
        const int opened[] = {log, control[0], control[1]};
        ARRAY_EACH (descriptor, opened)
            if (*descriptor >= 0)
                close(*descriptor);
        return false;
    }
    *process =
        (struct process){.control = control[1],
                         .report = report[0],
                         .has_terminal = !options.log && tcgetpgrp(STDIN_FILENO) == getpgrp()};
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    process->guardian = fork();
    int code = errno;
    if (process->guardian == 0)
        guardian_run(options, process->has_terminal, control[0], report[1], log);
    sigprocmask(SIG_SETMASK, &before, NULL);
    close(control[0]);
    close(report[1]);
    if (log >= 0)
        close(log);
    if (guardian_receive(process->report, &code) && !code)
        return true;
    process_stop(process, true);
    return fail(error, "cannot run %s: %s", options.arguments[0], strerror(code));
}

int process_status(struct process *process)
{
    int status = SIGKILL; /* if the guardian was killed, so was the command */
    guardian_receive(process->report, &status);
    return status;
}

void process_stop(struct process *process, bool is_sudden)
{
    /* The guardian may have gone, and a background process may not take a terminal. */
    void (*on_pipe)(int) = signal(SIGPIPE, SIG_IGN);
    void (*on_terminal)(int) = signal(SIGTTOU, SIG_IGN);
    guardian_send(process->control, is_sudden);
    close(process->control);
    while (process->guardian > 0 && waitpid(process->guardian, NULL, 0) < 0 && errno == EINTR)
        continue;
    close(process->report);
    if (process->has_terminal)
        tcsetpgrp(STDIN_FILENO, getpgrp());
    signal(SIGPIPE, on_pipe);
    signal(SIGTTOU, on_terminal);
    *process = (struct process){0};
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
