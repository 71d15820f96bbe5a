#include "common/os/interrupt.h"

#include "common/os/file.h"

#include <unistd.h>

static const int signals[] = {SIGINT, SIGTERM, SIGHUP};

struct duty {
    pid_t owner;
    void (*undo)(void *context);
    void *context;
};

/* It changes only while the signals wait. */
static VECTOR(struct duty) duties;

static bool has_handler(int number, void (*handler)(int))
{
    struct sigaction current;
    return sigaction(number, NULL, &current) == 0 && current.sa_handler == handler;
}

sigset_t interrupt_signals(void)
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

void interrupt_admit(const sigset_t *before)
{
    sigprocmask(SIG_SETMASK, before, NULL);
}

static void tidy_and_end(int number)
{
    for (size_t i = duties.count; i--;)
        if (duties.items[i].owner == getpid())
            duties.items[i].undo(duties.items[i].context);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    _exit(128 + number); /* the first process of a container survives that */
}

void interrupt_take_signals(void)
{
    struct sigaction ours = {.sa_handler = tidy_and_end, .sa_mask = interrupt_signals()};
    ARRAY_EACH (number, signals)
        if (has_handler(*number, SIG_DFL))
            sigaction(*number, &ours, NULL);
}

void interrupt_undo(void (*undo)(void *context), void *context)
{
    INTERRUPTS_WAIT;
    interrupt_take_signals();
    VECTOR_PUSH(&duties, (struct duty){getpid(), undo, context});
}

void interrupt_forget(const void *context)
{
    INTERRUPTS_WAIT;
    for (size_t i = duties.count; i--;)
        if (duties.items[i].context == context)
            VECTOR_REMOVE(&duties, i);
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
    VECTOR_EACH (duty, &duties) {
        if (duty->undo == remove_path && string_equal(duty->context, path)) {
            AUTO_FREE char *copy = duty->context;
            interrupt_forget(copy);
            return;
        }
    }
}
