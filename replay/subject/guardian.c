#include "replay/subject/guardian.h"

#include "common/base/buffer.h"
#include "common/base/times.h"
#include "common/os/child.h"
#include "replay/clock/gate.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* A log keeps this much of its start, and about as much of its end. */
enum { LOG_PART = 4 * 1024 * 1024, CHUNK = 64 * 1024 };
#define TIME_TO_STOP (2 * SECOND)

/* The guardian's descriptors have fixed numbers, so that it can close all that it inherited. */
enum { CHANNEL = 3, LOG, GATE, FIRST_FREE };

struct guardian {
    pid_t command;
    int output;   /* the command's, or -1 */
    int children; /* a signalfd for SIGCHLD */
    bool has_gate;
    size_t logged, dropped;
    struct buffer tail;
};

void guardian_send(int channel, int value)
{
    while (send(channel, &value, sizeof value, MSG_NOSIGNAL) < 0 && errno == EINTR)
        continue;
}

bool guardian_receive(int channel, int *value)
{
    ssize_t size;
    while ((size = read(channel, value, sizeof *value)) < 0 && errno == EINTR)
        continue;
    return size == sizeof *value;
}

static void write_log(struct text text)
{
    for (ssize_t size; text.size && (size = write(LOG, text.data, text.size)) > 0;)
        text = text_from(text, (size_t)size);
}

static void copy_output(struct guardian *self)
{
    struct buffer *tail = &self->tail;
    ssize_t size = read(self->output, buffer_reserve(tail, CHUNK), CHUNK);
    buffer_commit(tail, (size_t)MAX(size, 0));
    if (size <= 0) {
        self->output = -1;
    } else if (self->logged < LOG_PART) {
        write_log(buffer_text(tail));
        self->logged += tail->size;
        buffer_truncate(tail, 0);
    } else if (tail->size > LOG_PART) {
        self->dropped += tail->size - LOG_PART;
        buffer_consume(tail, tail->size - LOG_PART);
    }
}

static void finish_log(struct guardian *self)
{
    struct pollfd waiting = {.fd = self->output, .events = POLLIN};
    while (self->output >= 0 && poll(&waiting, 1, 0) > 0)
        copy_output(self);
    if (self->dropped)
        dprintf(LOG, "\n[kubetape left out %zu bytes here]\n", self->dropped);
    write_log(buffer_text(&self->tail));
}

/* Each death makes orphans of the next generation, and they become our children. */
static void kill_descendants(void)
{
    do {
        DIR *processes = opendir("/proc");
        if (!processes)
            return;
        for (const struct dirent *entry; (entry = readdir(processes));) {
            int64_t id;
            struct proc_stat stat;
            if (text_to_integer(text_of(entry->d_name), &id) && proc_stat_of((pid_t)id, &stat) &&
                stat.parent == getpid())
                kill((pid_t)id, SIGKILL);
        }
        closedir(processes);
        while (waitpid(-1, NULL, WNOHANG) > 0)
            continue;
    } while (waitpid(-1, NULL, WNOHANG) >= 0 && poll(NULL, 0, 1) >= 0);
}

/* Reaps adopted processes too. The command itself stays a zombie, so that its id is not reused
 * before its group has been killed. */
static bool has_exited(struct guardian *self)
{
    struct signalfd_siginfo ignored;
    while (read(self->children, &ignored, sizeof ignored) > 0)
        continue;
    for (;;) {
        siginfo_t child = {0};
        if (waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) != 0 || !child.si_pid)
            return false;
        if (child.si_pid == self->command)
            return true;
        waitpid(child.si_pid, NULL, 0);
    }
}

static void watch_over(struct guardian *self)
{
    nanoseconds deadline = NEVER;
    int gate = -1;
    while (!has_exited(self) && time_monotonic() < deadline) {
        struct pollfd sources[] = {{.fd = deadline == NEVER ? CHANNEL : -1, .events = POLLIN},
                                   {.fd = self->output, .events = POLLIN},
                                   {.fd = self->children, .events = POLLIN},
                                   {.fd = gate, .events = POLLIN}};
        poll(sources, COUNT(sources), deadline == NEVER ? -1 : 50);
        if (sources[1].revents)
            copy_output(self);
        if (sources[3].revents & POLLIN)
            gate_wave_through(gate);
        if (sources[0].revents) {
            int is_sudden = 0;
            if (!guardian_receive(CHANNEL, &is_sudden) && self->has_gate)
                gate = gate_inherit(GATE);
            deadline = time_monotonic() + (is_sudden ? 0 : TIME_TO_STOP);
            kill(-self->command, is_sudden ? SIGKILL : SIGTERM);
        }
    }
}

static void become_command(const struct guardian_options *options, int output, int failure)
{
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (options->takes_terminal)
        tcsetpgrp(STDIN_FILENO, getpid());
    if (options->log >= 0) {
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
        dup2(output, STDOUT_FILENO);
        dup2(output, STDERR_FILENO);
    }
    if (options->kubeconfig)
        setenv("KUBECONFIG", options->kubeconfig, 1);
    static const int changed[] = {SIGPIPE, SIGXFSZ, SIGINT, SIGTERM, SIGHUP};
    ARRAY_EACH (number, changed)
        signal(*number, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    if (options->gate >= 0)
        gate_install(GATE);
    execvp(options->arguments[0], options->arguments);
    guardian_send(failure, errno);
    _exit(127);
}

static void keep_only(int channel, int log, int gate)
{
    int kept[] = {channel, log, gate};
    ARRAY_EACH (descriptor, kept)
        *descriptor = fcntl(*descriptor, F_DUPFD, FIRST_FREE);
    for (int i = 0; i < (int)COUNT(kept); i++)
        if (kept[i] < 0 || dup3(kept[i], CHANNEL + i, O_CLOEXEC) < 0)
            close(CHANNEL + i);
    closefrom(FIRST_FREE);
}

static void guard(const struct guardian_options *options)
{
    setpgid(0, 0);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    sigset_t children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    struct guardian self = {.children = signalfd(-1, &children, SFD_CLOEXEC | SFD_NONBLOCK),
                            .has_gate = options->gate >= 0};
    int output[2], failure[2], code = 0;
    if (pipe2(output, O_CLOEXEC) || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, failure)) {
        guardian_send(CHANNEL, errno);
        return;
    }
    /* fork() would run libuv's handler, which closes descriptors by numbers that are now ours. */
    self.command = _Fork();
    if (self.command < 0) {
        guardian_send(CHANNEL, errno);
        return;
    }
    if (self.command == 0)
        become_command(options, output[1], failure[1]);
    close(output[1]);
    close(failure[1]);
    self.output = output[0];
    guardian_receive(failure[0], &code);
    guardian_send(CHANNEL, code);
    watch_over(&self);
    kill(-self.command, SIGKILL);
    int status = 0;
    waitpid(self.command, &status, 0);
    kill_descendants();
    finish_log(&self);
    guardian_send(CHANNEL, status);
}

static void run_guardian(void *context, int channel)
{
    const struct guardian_options *options = context;
    keep_only(channel, options->log, options->gate);
    guard(options);
    _exit(0); /* the exit handlers of libraries would use descriptors that are gone */
}

pid_t guardian_start(struct guardian_options options, int *channel, struct error *error)
{
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    pid_t guardian = child_start(run_guardian, &options, channel, error);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return guardian;
}
