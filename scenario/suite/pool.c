#include "scenario/suite/pool.h"

#include "common/base/printable.h"
#include "common/os/interrupt.h"
#include "common/os/terminal.h"

#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum { REDRAW_MS = 200, MOST_LIVE_LINES = 12 };
/* A subject that takes longer than this to start is waiting for something other than a core. */
#define STARTING_AT_MOST (4 * SECOND)

void pool_open(struct pool *pool, size_t jobs)
{
    sigset_t interrupts = interrupt_signals();
    sigprocmask(SIG_BLOCK, &interrupts, NULL);
    *pool = (struct pool){
        .jobs = jobs,
        .is_live = terminal_can_redraw(),
        .began = time_monotonic(),
        .signals = signalfd(-1, &interrupts, SFD_CLOEXEC),
    };
}

void pool_close(struct pool *pool)
{
    pool_erase(pool);
    close(pool->signals);
    free(pool->workers.items);
}

/* Subjects that start together starve each other, and a starved one misses deadlines. */
bool pool_has_room(const struct pool *pool)
{
    cpu_set_t cores;
    int free_cores = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
    VECTOR_EACH (worker, &pool->workers)
        free_cores -= !worker->step && time_monotonic() - worker->started < STARTING_AT_MOST;
    return free_cores > 0 && pool->workers.count < pool->jobs;
}

bool pool_start(struct pool *pool, struct trial *trial, struct scenario_run_options options,
                const char *output, struct error *error)
{
    struct worker worker;
    if (!worker_start(&worker, trial, options, output, error))
        return false;
    VECTOR_PUSH(&pool->workers, worker);
    return true;
}

static void interrupt(struct pool *pool)
{
    struct signalfd_siginfo ignored;
    if (read(pool->signals, &ignored, sizeof ignored) <= 0)
        return;
    pool->is_interrupted = true;
    VECTOR_EACH (worker, &pool->workers)
        worker_cancel(worker);
}

void pool_listen(struct pool *pool, void (*on_end)(void *context, const struct worker *worker),
                 void *context)
{
    size_t count = pool->workers.count;
    AUTO_FREE struct pollfd *sources = memory_resize(NULL, count + 1, sizeof *sources);
    for (size_t i = 0; i <= count; i++)
        sources[i] =
            (struct pollfd){i < count ? pool->workers.items[i].pipe : pool->signals, POLLIN, 0};
    poll(sources, count + 1, REDRAW_MS);
    if (sources[count].revents)
        interrupt(pool);
    for (size_t i = count; i--;) {
        struct worker *worker = &pool->workers.items[i];
        if (sources[i].revents && !worker_listen(worker)) {
            on_end(context, worker);
            VECTOR_REMOVE(&pool->workers, i);
        }
    }
}

void pool_erase(struct pool *pool)
{
    if (pool->live_lines)
        terminal_erase(pool->live_lines);
    pool->live_lines = 0;
}

void pool_draw(struct pool *pool, const char *footer)
{
    if (!pool->is_live)
        return;
    size_t shown = MIN(pool->workers.count, MIN(MOST_LIVE_LINES, MAX(terminal_size().rows, 3) - 3));
    AUTO_BUFFER screen = {0};
    for (size_t i = 0; i < shown; i++) {
        const struct worker *worker = &pool->workers.items[i];
        const struct scenario *scenario = worker->trial->scenario;
        AUTO_BUFFER name = {0};
        printable_append(&name, text_of(scenario->name));
        buffer_printf(&screen, "  %-42s %3.0fs  ", buffer_string(&name),
                      time_seconds(time_monotonic() - worker->started));
        if (worker->step)
            buffer_printf(&screen, "step %zu of %zu: %s\n", worker->step, scenario->steps.count,
                          scenario->steps.items[worker->step - 1].kind->name);
        else
            buffer_add(&screen, "starting\n");
    }
    buffer_add(&screen, footer);
    pool_erase(pool);
    TEXT_EACH (line, buffer_text(&screen), '\n') {
        fprintf(stderr, "%.*s\n", TEXT_ARG(terminal_fit(line)));
        pool->live_lines++;
    }
}
