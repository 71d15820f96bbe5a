#include "scenario/suite/pool.h"

#include "checks/verdict/explanation.h"
#include "common/base/printable.h"
#include "common/os/interrupt.h"
#include "common/os/terminal.h"

#include <assert.h>
#include <sched.h>
#include <stdio.h>

enum { MOST_LIVE_LINES = 12 };
/* A run that skips its idle time wants a processor for much of the time. */
enum { SKIPPING_PER_CORE = 3 };
#define REDRAW (200 * MILLISECOND)
/* A subject that takes longer than this to start is waiting for something other than a core. */
#define STARTING_AT_MOST (4 * SECOND)

static void on_interrupt(void *context, UNUSED int signal)
{
    struct pool *pool = context;
    pool->is_interrupted = true;
    VECTOR_EACH (worker, &pool->workers)
        worker_cancel(worker);
    loop_stop(pool->loop);
}

void pool_open(struct pool *pool, size_t jobs)
{
    interrupt_defer();
    *pool =
        (struct pool){.jobs = jobs, .is_live = terminal_can_redraw(), .began = time_monotonic()};
    pool->loop = loop_new(&pool->failure);
    if (pool->loop)
        loop_on_interrupt(pool->loop, on_interrupt, pool);
}

void pool_close(struct pool *pool)
{
    assert(pool->workers.count == 0);
    pool_erase(pool);
    loop_free(pool->loop);
    free(pool->workers.items);
}

static size_t count_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
}

size_t pool_width(const struct pool *pool)
{
    VECTOR_EACH (worker, &pool->workers)
        if (worker->step && worker->skips)
            return MIN(pool->jobs, SKIPPING_PER_CORE * count_cores());
    return pool->jobs;
}

/* Subjects that start together starve each other, and a starved one misses deadlines. */
bool pool_has_room(const struct pool *pool)
{
    size_t cores = count_cores(), starting = 0, skipping = 0;
    VECTOR_EACH (worker, &pool->workers) {
        starting += !worker->step && time_monotonic() - worker->started < STARTING_AT_MOST;
        skipping += worker->step && worker->skips;
    }
    return starting < cores && starting + skipping < SKIPPING_PER_CORE * cores &&
           pool->workers.count < pool->jobs;
}

bool pool_start(struct pool *pool, struct trial *trial, struct scenario_run_options options,
                const char *output, struct error *error)
{
    if (!pool->loop)
        return fail(error, "%s", pool->failure.message);
    struct worker worker;
    options.jobs = pool->jobs;
    if (!worker_start(&worker, trial, options, output, error))
        return false;
    VECTOR_PUSH(&pool->workers, worker);
    return true;
}

/* One worker's channel, during one wait. */
struct channel_poll {
    struct loop *loop;
    struct loop_poll *poll;
    bool is_readable;
};

static void on_readable(void *context)
{
    struct channel_poll *channel = context;
    channel->is_readable = true;
    loop_stop(channel->loop);
}

static void stop_waiting(void *loop)
{
    loop_stop(loop);
}

static void wait_a_moment(struct loop *loop)
{
    struct timer redraw = {.fire = stop_waiting, .context = loop};
    loop_refresh(loop);
    timer_after(loop_clock(loop), &redraw, REDRAW);
    loop_run(loop);
    timer_stop(loop_clock(loop), &redraw);
}

void pool_listen(struct pool *pool, void (*on_end)(void *context, const struct worker *worker),
                 void *context)
{
    size_t count = pool->workers.count;
    assert(count > 0);
    AUTO_FREE struct channel_poll *channels = memory_resize(NULL, count, sizeof *channels);
    for (size_t i = 0; i < count; i++) {
        channels[i] = (struct channel_poll){.loop = pool->loop};
        channels[i].poll = loop_poll_new(pool->loop, pool->workers.items[i].channel, LOOP_READABLE,
                                         on_readable, &channels[i]);
    }
    wait_a_moment(pool->loop);
    for (size_t i = count; i--;) {
        struct worker *worker = &pool->workers.items[i];
        loop_poll_free(channels[i].poll);
        if (channels[i].is_readable && !worker_listen(worker)) {
            if (worker->trial->verdict.real_time_reason)
                pool_erase(pool);
            verdict_tell_of_real_time(&worker->trial->verdict);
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
