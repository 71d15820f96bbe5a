#include "replay/clock/gate.h"

#include "common/os/file.h"
#include "replay/clock/shift.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

/* An errno; or 0, and the listener. */
struct handover {
    int code;
    struct iovec part;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    struct msghdr message;
};

static void handover_prepare(struct handover *self)
{
    *self = (struct handover){.part = {.iov_base = &self->code, .iov_len = sizeof self->code},
                              .message = {.msg_iov = &self->part,
                                          .msg_iovlen = 1,
                                          .msg_control = self->control,
                                          .msg_controllen = sizeof self->control}};
}

static int install_filter(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, arch)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AUDIT_ARCH_X86_64, 0, 4),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_execve, 3, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_execveat, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_connect, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
    };
    struct sock_fprog program = {.len = COUNT(rules), .filter = rules};
    /* The last flag does nothing here. A kernel before 5.7 refuses it, and so does not get a filter
     * whose calls it could not let through. */
    unsigned flags = SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW |
                     SECCOMP_FILTER_FLAG_TSYNC_ESRCH;
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
        return -1;
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program);
}

/* With a negative `listener`, it sends errno. */
static void send_listener(int socket, int listener)
{
    struct handover handover;
    handover_prepare(&handover);
    if (listener < 0) {
        handover.code = errno;
        handover.message.msg_controllen = 0;
    } else {
        struct cmsghdr *rights = CMSG_FIRSTHDR(&handover.message);
        *rights = (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof listener),
                                   .cmsg_level = SOL_SOCKET,
                                   .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA(rights), &listener, sizeof listener);
    }
    sendmsg(socket, &handover.message, MSG_NOSIGNAL);
}

/* Gives -1 and sets errno if there is none. */
static int receive_listener(int socket, int flags)
{
    struct handover handover;
    handover_prepare(&handover);
    ssize_t size = TEMP_FAILURE_RETRY(recvmsg(socket, &handover.message, flags | MSG_CMSG_CLOEXEC));
    const struct cmsghdr *rights = size > 0 ? CMSG_FIRSTHDR(&handover.message) : NULL;
    int listener = -1;
    if (rights)
        memcpy(&listener, CMSG_DATA(rights), sizeof listener);
    errno = handover.code ? handover.code : ECHILD;
    return listener;
}

void gate_install(int socket)
{
    send_listener(socket, install_filter()); /* which closes at the `exec` */
}

bool gate_open(struct gate *gate, int socket, const struct gate_events *events, void *context,
               struct error *error)
{
    *gate = (struct gate){
        .listener = receive_listener(socket, 0), .events = events, .context = context};
    if (gate->listener < 0)
        return fail(error, "this system refuses a seccomp filter: %s", strerror(errno));
    send_listener(socket, gate->listener); /* for `gate_inherit` */
    return true;
}

int gate_inherit(int socket)
{
    return receive_listener(socket, MSG_DONTWAIT);
}

/* Reads as much as is there. */
static bool read_argument(pid_t thread, uint64_t address, void *out, size_t size)
{
    struct iovec here = {.iov_base = out, .iov_len = size};
    struct iovec there = {.iov_base = (void *)address, .iov_len = size}; /* NOLINT: not ours */
    return process_vm_readv(thread, &here, 1, &there, 1, 0) > 0;
}

/* A path by which kubetape can reach the file that the thread asks for; or NULL. */
static char *program_of(const struct seccomp_notif *call)
{
    pid_t thread = (pid_t)call->pid;
    bool has_folder = call->data.nr == SYS_execveat;
    int folder = has_folder ? (int)call->data.args[0] : AT_FDCWD;
    char path[PATH_MAX + 1] = {0};
    if (!read_argument(thread, call->data.args[has_folder], path, PATH_MAX))
        return NULL;
    struct text rest = text_of(path);
    if (text_skip(&rest, "/proc/self/"))
        return string_format("/proc/%d/%s", thread, rest.data);
    if (path[0] == '/')
        return string_format("/proc/%d/root%s", thread, path);
    if (folder == AT_FDCWD)
        return string_format("/proc/%d/cwd/%s", thread, path);
    return string_format("/proc/%d/fd/%d%s%s", thread, folder, path[0] ? "/" : "", path);
}

static bool needs_privileges(const char *program, pid_t thread)
{
    AUTO_FREE char *folder = string_format("/proc/%d", thread); /* which its user owns */
    struct stat file, user;
    if (stat(program, &file) || stat(folder, &user))
        return false;
    return ((file.st_mode & S_ISUID) && file.st_uid != user.st_uid) ||
           ((file.st_mode & S_ISGID) && file.st_gid != user.st_gid) ||
           (user.st_uid && getxattr(program, "security.capability", NULL, 0) > 0);
}

static bool is_traced(const struct gate *gate, pid_t thread)
{
    VECTOR_EACH (tracee, &gate->tracees)
        if (tracee->thread == thread)
            return true;
    return false;
}

/* Whether the thread has not been killed meanwhile. If so, errno stays as it is. */
static bool is_waiting(const struct gate *gate, const struct seccomp_notif *call)
{
    return ioctl(gate->listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &call->id) == 0;
}

static void see_exec(struct gate *gate, const struct seccomp_notif *call, pid_t process)
{
    pid_t thread = (pid_t)call->pid;
    AUTO_FREE char *program = program_of(call);
    gate->events->on_exec(gate->context);
    if (!program || !file_is_program(program) || is_traced(gate, thread))
        return;
    if (needs_privileges(program, thread)) {
        gate->events->on_trouble(
            gate->context, string_format("%s needs more privileges", path_name(program)), true);
        kill(process, SIGKILL);
        return;
    }
    if (!shift_suits(program))
        return;
    if (ptrace(PTRACE_SEIZE, thread, 0, PTRACE_O_TRACEEXEC) == 0)
        VECTOR_PUSH(&gate->tracees, (struct gate_tracee){.thread = thread, .process = process});
    else if (is_waiting(gate, call))
        gate->events->on_trouble(
            gate->context,
            string_format("%s cannot be traced: %s", path_name(program), strerror(errno)), false);
}

static void see_connect(struct gate *gate, const struct seccomp_notif *call, pid_t process)
{
    struct sockaddr_storage address = {.ss_family = AF_MAX}; /* if it cannot be read */
    read_argument((pid_t)call->pid, call->data.args[1], &address,
                  MIN(call->data.args[2], sizeof address - 1));
    if (is_waiting(gate, call))
        gate->events->on_connect(gate->context, process, (int)call->data.args[0], &address);
}

static void answer(int listener, const struct seccomp_notif *call)
{
    struct seccomp_notif_resp go_on = {.id = call->id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &go_on);
}

void gate_wave_through(int listener)
{
    struct seccomp_notif call = {0};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) == 0)
        answer(listener, &call);
}

static void see_call(struct gate *gate)
{
    struct seccomp_notif call = {0};
    if (ioctl(gate->listener, SECCOMP_IOCTL_NOTIF_RECV, &call))
        return; /* a signal has taken it back */
    pid_t process = proc_process_of((pid_t)call.pid);
    if (process && call.data.nr == SYS_connect)
        see_connect(gate, &call, process);
    else if (process)
        see_exec(gate, &call, process);
    answer(gate->listener, &call);
}

/* Returns whether it is traced no more. One that a signal has stopped instead of the `exec` will
 * make that call again, if it still means to. */
static bool release(struct gate *gate, struct gate_tracee *tracee)
{
    /* After an `exec` that has failed, nothing would stop it. */
    enum { PATIENCE = 50 };
    tracee->looks++;
    if (tracee->looks == PATIENCE)
        ptrace(PTRACE_INTERRUPT, tracee->thread, 0, 0);
    int status = 0;
    pid_t found = waitpid(tracee->thread, &status, __WALL | WNOHANG);
    if (found < 0) /* a thread takes the id of its process by an `exec` */
        found = waitpid(tracee->process, &status, __WALL | WNOHANG);
    if (found <= 0 || !WIFSTOPPED(status))
        return found != 0;
    int event = status >> 16;
    AUTO_FREE char *program = string_format("/proc/%d/exe", found);
    if (event == PTRACE_EVENT_EXEC && shift_suits(program))
        gate->events->on_go_program(gate->context, found);
    /* If that fails it has been killed, and its parent hears of that only after we have. */
    return ptrace(PTRACE_DETACH, found, 0, (long)(event ? 0 : WSTOPSIG(status))) == 0;
}

bool gate_serve(struct gate *gate)
{
    for (size_t i = gate->tracees.count; i--;)
        if (release(gate, &gate->tracees.items[i]))
            VECTOR_REMOVE(&gate->tracees, i);
    struct pollfd waiting = {.fd = gate->listener, .events = POLLIN};
    if (poll(&waiting, 1, 0) > 0 && (waiting.revents & POLLIN))
        see_call(gate);
    return !(waiting.revents & POLLHUP);
}

void gate_close(struct gate *gate)
{
    if (gate->listener >= 0)
        close(gate->listener);
    free(gate->tracees.items);
    *gate = (struct gate){.listener = -1};
}
