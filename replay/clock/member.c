#include "replay/clock/member.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Go's runtime takes this signal for itself, and any other program ignores it. */
enum { WAKE_SIGNAL = SIGURG };

/* Go's monitor thread naps for up to 10 ms between rounds. Under 1 ms, the runtime is spinning. */
#define SHORTEST_NAP MILLISECOND
#define LONGEST_NAP (10 * MILLISECOND)

/* Arm has neither call. */
#ifndef SYS_epoll_wait
enum { SYS_epoll_wait = -2, SYS_poll = -3 };
#endif

struct member *member_new(pid_t process, nanoseconds now)
{
    struct member *member = NEW(struct member);
    *member = (struct member){.process = process, .unchanged = now};
    if (clock_getcpuclockid(process, &member->work_clock))
        member->work_clock = -1;
    return member;
}

static void close_thread(const struct thread *thread)
{
    close(thread->stat);
    close(thread->call);
}

void member_unshift(struct member *member)
{
    if (member->is_shifted)
        shift_close(&member->shift);
    member->is_shifted = false;
    VECTOR_EACH (thread, &member->threads)
        close_thread(thread);
    member->threads.count = 0;
}

void member_free(struct member *member)
{
    member_unshift(member);
    free(member->threads.items);
    number_list_free(&member->descriptors);
    free(member);
}

/* Surveying */

static int open_of_thread(pid_t process, pid_t thread, const char *name)
{
    AUTO_FREE char *path = string_format("/proc/%d/task/%d/%s", process, thread, name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

static void add_thread(struct member *member, pid_t id)
{
    VECTOR_EACH (thread, &member->threads)
        if (thread->id == id)
            return;
    VECTOR_PUSH(&member->threads,
                (struct thread){.id = id,
                                .stat = open_of_thread(member->process, id, "stat"),
                                .call = open_of_thread(member->process, id, "syscall"),
                                .due = NEVER});
}

static void survey_threads(struct member *member, number_list *children)
{
    struct proc_stat stat;
    for (size_t i = member->threads.count; i--;) {
        if (!proc_stat_read(member->threads.items[i].stat, &stat)) {
            close_thread(&member->threads.items[i]);
            VECTOR_REMOVE(&member->threads, i);
        }
    }
    SCOPED(number_list_free) number_list ids = {0};
    proc_list(member->process, "task", &ids);
    VECTOR_EACH (id, &ids) {
        add_thread(member, *id);
        AUTO_FREE char *name = string_format("task/%d/children", *id);
        AUTO_BUFFER list = {0};
        proc_read(member->process, name, &list);
        int64_t child;
        TEXT_EACH (word, buffer_text(&list), ' ')
            if (text_to_integer(word, &child))
                VECTOR_PUSH(children, (pid_t)child);
    }
}

static bool stat_descriptor(pid_t process, int descriptor, struct stat *status)
{
    AUTO_FREE char *path = string_format("/proc/%d/fd/%d", process, descriptor);
    return stat(path, status) == 0;
}

/* The guardian closes all that kubetape has inherited, but for its input and output. */
static bool is_inner_pipe(pid_t process, int descriptor)
{
    AUTO_FREE char *target = proc_descriptor_target(process, descriptor);
    AUTO_FREE char *input = proc_descriptor_target(getpid(), STDIN_FILENO);
    return text_starts(text_of(target), "pipe:") && !string_equal(target, input);
}

/* The path of a Unix socket that has accepted a connection, or NULL. Only an outsider can have made
 * that, since a `connect` of the run's own to such a socket ends all skipping. */
static char *accepted_path(pid_t process, uint64_t inode)
{
    AUTO_BUFFER table = {0};
    proc_read(process, "net/unix", &table);
    /* "... TYPE STATE INODE PATH", where the state 03 is "connected". */
    AUTO_FREE char *columns = string_format(" 03 %5llu ", (unsigned long long)inode);
    const char *found = strstr(buffer_string(&table), columns);
    struct text rest = text_of(found ? found + strlen(columns) : NULL);
    return found ? text_copy(text_cut(&rest, '\n')) : NULL;
}

/* What may bring news from outside the run, in words; or NULL. */
static char *describe_if_outer(pid_t process, int descriptor, const struct stat *status)
{
    if (S_ISSOCK(status->st_mode)) {
        struct short_string protocol = proc_socket_protocol(process, descriptor);
        if (text_starts(text_of(protocol.text), "UNIX"))
            return accepted_path(process, status->st_ino);
        if (text_in_list(text_of(protocol.text), "TCP,TCPv6,MPTCP,MPTCPv6,NETLINK"))
            return NULL;
        return string_format("a %s socket", protocol.text);
    }
    if (!S_ISFIFO(status->st_mode) && !S_ISCHR(status->st_mode))
        return NULL;
    AUTO_FREE char *target = proc_descriptor_target(process, descriptor);
    bool is_terminal =
        text_starts(text_of(target), "/dev/tty") || text_starts(text_of(target), "/dev/pts/");
    if (is_terminal || (S_ISFIFO(status->st_mode) && !is_inner_pipe(process, descriptor)))
        return string_copy(descriptor == STDIN_FILENO ? "kubetape's input" : target);
    return NULL;
}

/* Returns as `member_survey` does. A read of a standard input that blocks shows as such. */
static char *survey_descriptors(pid_t process, const number_list *descriptors, inode_list *sockets)
{
    bool may_poll_input = fcntl(STDIN_FILENO, F_GETFL) & O_NONBLOCK;
    char *outer = NULL;
    VECTOR_EACH (descriptor, descriptors) {
        struct stat status;
        if (!stat_descriptor(process, *descriptor, &status))
            continue;
        if (S_ISSOCK(status.st_mode))
            VECTOR_PUSH(sockets, status.st_ino);
        if (!outer &&
            (*descriptor > STDERR_FILENO || (*descriptor == STDIN_FILENO && may_poll_input)))
            outer = describe_if_outer(process, *descriptor, &status);
    }
    return outer;
}

char *member_survey(struct member *member, number_list *children, inode_list *sockets)
{
    survey_threads(member, children);
    if (member->is_guardian)
        return NULL;
    member->descriptors.count = 0;
    proc_list(member->process, "fd", &member->descriptors);
    return survey_descriptors(member->process, &member->descriptors, sockets);
}

void member_add_own_sockets(inode_list *sockets)
{
    SCOPED(number_list_free) number_list descriptors = {0};
    proc_list(getpid(), "fd", &descriptors);
    struct stat status;
    VECTOR_EACH (descriptor, &descriptors)
        if (fstat(*descriptor, &status) == 0 && S_ISSOCK(status.st_mode))
            VECTOR_PUSH(sockets, status.st_ino);
}

/* Looking */

bool member_has_run(struct member *member)
{
    struct timespec used;
    if (member->work_clock == -1 || clock_gettime(member->work_clock, &used))
        return true;
    nanoseconds before = member->work;
    member->work = used.tv_sec * SECOND + used.tv_nsec;
    return member->work != before;
}

enum wait {
    WAIT_FOR_RUN,   /* for a child, a signal, or a pipe that only the run can write to */
    WAIT_OF_GO,     /* the runtime has nothing to do, perhaps until a timeout */
    WAIT_NAP,       /* its monitor thread is between rounds */
    WAIT_NONE,      /* the thread is at work */
    WAIT_FOR_OTHER, /* for anything else */
};

static nanoseconds read_timeout(const struct member *member, uint64_t address)
{
    struct timespec span;
    if (!shift_read(&member->shift, address, &span, sizeof span) || span.tv_sec < 0)
        return 0;
    return span.tv_sec < NEVER / 2 / SECOND ? span.tv_sec * SECOND + span.tv_nsec : NEVER;
}

/* Go waits with relative timeouts: in `epoll_pwait` from 1.14 on, and in `futex` before. */
static enum wait classify_go(const struct member *member, const struct proc_call *call,
                             nanoseconds *timeout)
{
    const uint64_t *arguments = call->arguments;
    switch (call->number) {
    case SYS_epoll_wait:
    case SYS_epoll_pwait:
        *timeout = (int)arguments[3] < 0 ? NEVER : (int)arguments[3] * MILLISECOND;
        return WAIT_OF_GO;
    case SYS_futex:
        if (arguments[3] && ((int)arguments[1] & FUTEX_CMD_MASK) != FUTEX_WAIT)
            return WAIT_FOR_OTHER; /* C, until an absolute time */
        *timeout = arguments[3] ? read_timeout(member, arguments[3]) : NEVER;
        return WAIT_OF_GO;
    case SYS_nanosleep:
        *timeout = read_timeout(member, arguments[0]);
        if (*timeout < SHORTEST_NAP)
            return WAIT_NONE;
        return *timeout <= LONGEST_NAP ? WAIT_NAP : WAIT_FOR_OTHER;
    default:
        return WAIT_FOR_OTHER;
    }
}

static bool catches(const struct member *member, int signal)
{
    return member->caught_signals >> (signal - 1) & 1;
}

static enum wait classify(const struct member *member, const struct proc_call *call,
                          nanoseconds *timeout)
{
    *timeout = NEVER;
    if (call->number == -1)
        return WAIT_NONE;
    if (member->is_guardian)
        return call->number == SYS_poll && (int)call->arguments[2] < 0 ? WAIT_FOR_RUN : WAIT_NONE;
    switch (call->number) {
    case SYS_wait4:
    case SYS_waitid:
        return WAIT_FOR_RUN;
    case SYS_rt_sigsuspend: /* as a shell waits for its jobs, and timeout(1) for its alarm */
        return catches(member, SIGALRM) ? WAIT_FOR_OTHER : WAIT_FOR_RUN;
    case SYS_read:
        return is_inner_pipe(member->process, (int)call->arguments[0]) ? WAIT_FOR_RUN
                                                                       : WAIT_FOR_OTHER;
    case SYS_execve:
    case SYS_execveat:
    case SYS_connect: /* at the gate */
        return WAIT_NONE;
    default:
        return member->is_shifted ? classify_go(member, call, timeout) : WAIT_FOR_OTHER;
    }
}

/* A sleep that looks like the last one keeps that one's time, which errs on the early side. */
static void note_sleep(struct thread *thread, const struct proc_call *call, nanoseconds timeout,
                       nanoseconds since)
{
    if (thread->due != NEVER && timeout == thread->timeout &&
        memcmp(call, &thread->sleep, sizeof *call) == 0)
        return;
    thread->sleep = *call;
    thread->timeout = timeout;
    thread->due = timeout == NEVER ? NEVER : since + timeout;
}

static bool has_same_descriptors(const struct member *member)
{
    SCOPED(number_list_free) number_list now = {0};
    proc_list(member->process, "fd", &now);
    return now.count == member->descriptors.count &&
           (!now.count ||
            memcmp(now.items, member->descriptors.items, now.count * sizeof *now.items) == 0);
}

/* The state comes from `stat`, because a thread that is being woken still shows its last call. */
static enum member_state look_at_states(struct member *member)
{
    enum member_state state = member->threads.count ? MEMBER_ENDED : MEMBER_CHANGED;
    VECTOR_EACH (thread, &member->threads) {
        struct proc_stat stat;
        if (!proc_stat_read(thread->stat, &stat) || stat.threads != member->threads.count)
            return MEMBER_CHANGED;
        member->parent = stat.parent;
        member->caught_signals = stat.caught_signals;
        if (stat.state == 'Z')
            continue;
        if (stat.state != 'S')
            return stat.state == 'T' ? MEMBER_STOPPED : MEMBER_BUSY;
        if (member->is_shifted && !catches(member, WAKE_SIGNAL))
            return MEMBER_OPAQUE;
        state = MEMBER_IDLE;
    }
    return state;
}

enum member_state member_look(struct member *member, nanoseconds now)
{
    bool is_blocked = false;
    enum member_state state = look_at_states(member);
    if (state != MEMBER_IDLE)
        return state;
    struct thread *monitor = NULL;
    VECTOR_EACH (thread, &member->threads) {
        struct proc_call call;
        nanoseconds timeout;
        if (!proc_call_read(thread->call, &call))
            return errno == ESRCH ? MEMBER_CHANGED : MEMBER_OPAQUE;
        enum wait wait = classify(member, &call, &timeout);
        if (wait == WAIT_NONE || wait == WAIT_FOR_OTHER)
            return wait == WAIT_NONE ? MEMBER_BUSY : MEMBER_OPAQUE;
        note_sleep(thread, &call, timeout, member->unchanged);
        is_blocked |= wait == WAIT_FOR_RUN;
        monitor = wait == WAIT_NAP ? thread : monitor;
    }
    /* The monitor has work only if a blocked thread may be keeping goroutines from running. */
    if (monitor && !is_blocked)
        monitor->due = NEVER;
    member->unchanged = now;
    return member->is_guardian || has_same_descriptors(member) ? MEMBER_IDLE : MEMBER_CHANGED;
}

nanoseconds member_next_due(const struct member *member)
{
    nanoseconds first = NEVER;
    VECTOR_EACH (thread, &member->threads)
        first = MIN(first, thread->due);
    return first;
}

void member_wake(struct member *member, nanoseconds by)
{
    VECTOR_EACH (thread, &member->threads) {
        if (thread->due != NEVER && thread->due <= by) {
            tgkill(member->process, thread->id, WAKE_SIGNAL);
            thread->due = NEVER;
        }
    }
}
