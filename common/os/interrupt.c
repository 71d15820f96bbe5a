#include "common/os/interrupt.h"

#include "common/base/text.h"
#include "common/os/remove.h"

#include <assert.h>
#include <errno.h>
#include <stdatomic.h>
#include <unistd.h>

static const int signals[] = {SIGINT, SIGTERM, SIGHUP};

struct callback {
    pid_t owner; /* a forked process inherits the others', and must not call them */
    void (*call)(void *context);
    void *context;
};

/* These change only while the signals are blocked. */
static VECTOR(struct callback) cleanups;
static struct callback listener;
static bool is_deferred;

static atomic_int pending;

static bool has_handler(int number, void (*handler)(int))
{
    struct sigaction current;
    return sigaction(number, NULL, &current) == 0 && current.sa_handler == handler;
}

/* The three, less SIGHUP under nohup. */
static sigset_t interrupt_signals(void)
{
    sigset_t set;
    sigemptyset(&set);
    ARRAY_EACH (number, signals)
        if (*number != SIGHUP || !has_handler(SIGHUP, SIG_IGN))
            sigaddset(&set, *number);
    return set;
}

sigset_t interrupt_block(void)
{
    sigset_t set = interrupt_signals(), before;
    sigprocmask(SIG_BLOCK, &set, &before);
    return before;
}

void interrupt_unblock(const sigset_t *before)
{
    sigprocmask(SIG_SETMASK, before, NULL);
}

static _Noreturn void clean_up_and_end(int number)
{
    for (size_t i = cleanups.count; i--;)
        if (cleanups.items[i].owner == getpid())
            cleanups.items[i].call(cleanups.items[i].context);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    _exit(128 + number); /* the first process of a container survives that */
}

static void handle(int number)
{
    bool has_listener = listener.owner == getpid();
    if (!has_listener && !is_deferred)
        clean_up_and_end(number);
    int saved = errno;
    pending = number;
    if (has_listener)
        listener.call(listener.context);
    errno = saved;
}

/* A script's background job starts with SIGINT ignored. A server there must still be stoppable. */
static void install_handler(bool even_if_ignored)
{
    struct sigaction ours = {
        .sa_handler = handle, .sa_mask = interrupt_signals(), .sa_flags = SA_RESTART};
    ARRAY_EACH (number, signals)
        if (even_if_ignored ? sigismember(&ours.sa_mask, *number) : has_handler(*number, SIG_DFL))
            sigaction(*number, &ours, NULL);
}

void interrupt_listen(void (*wake)(void *context), void *context)
{
    INTERRUPTS_WAIT;
    assert(listener.owner != getpid());
    listener = (struct callback){.owner = getpid(), .call = wake, .context = context};
    install_handler(true);
    if (pending)
        wake(context);
}

void interrupt_stop_listening(void)
{
    INTERRUPTS_WAIT;
    assert(listener.owner == getpid());
    listener = (struct callback){0};
    pending = 0;
}

void interrupt_defer(void)
{
    INTERRUPTS_WAIT;
    is_deferred = true;
    install_handler(true);
}

int interrupt_take(void)
{
    return atomic_exchange(&pending, 0);
}

void interrupt_undo(void (*undo)(void *context), void *context)
{
    INTERRUPTS_WAIT;
    install_handler(false);
    VECTOR_PUSH(&cleanups, (struct callback){.owner = getpid(), .call = undo, .context = context});
}

void interrupt_forget(const void *context)
{
    INTERRUPTS_WAIT;
    for (size_t i = cleanups.count; i--;)
        if (cleanups.items[i].context == context)
            VECTOR_REMOVE(&cleanups, i);
}

static void remove_path(void *path)
{
    path_remove(path);
}

void interrupt_remove_path(const char *path)
{
    interrupt_undo(remove_path, string_copy(path));
}

void interrupt_forget_path(const char *path)
{
    VECTOR_EACH (cleanup, &cleanups) {
        if (cleanup->call == remove_path && string_equal(cleanup->context, path)) {
            AUTO_FREE char *copy = cleanup->context;
            interrupt_forget(copy);
            return;
        }
    }
}
