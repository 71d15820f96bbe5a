#include "common/net/loop.h"

#include "common/net/socket.h"
#include "common/os/interrupt.h"

#include <assert.h>
#include <poll.h>
#include <sys/resource.h>
#include <uv.h>

struct loop {
    uv_loop_t uv;
    uv_timer_t timer;
    uv_prepare_t before_waiting;
    uv_async_t interrupted;
    struct socket_layer *sockets;
    struct clock clock;
    nanoseconds origin;
    nanoseconds expected; /* by when the clock should be read again */
    bool is_running, is_stopping;
    void (*on_interrupt)(void *context, int signal);
    void *context;
    nanoseconds deaf_until; /* to interrupts */
    nanoseconds (*on_idle)(void *context);
    void *idle_context;
    uint64_t poll_events;
};

struct loop_poll {
    uv_poll_t handle;
    struct loop *loop;
    void (*ready)(void *context);
    void *context;
};

/* Long enough to cost a client its lease. No wait is longer than the pulse, so none hides one. */
#define STALL (5 * SECOND)
#define PULSE SECOND

/* timeout(1) signals its command and then its process group, which is one request to stop. */
#define SAME_INTERRUPT (50 * MILLISECOND)

void loop_refresh(struct loop *loop)
{
    struct clock *clock = &loop->clock;
    clock->now = time_monotonic() - loop->origin + clock->skipped;
    if (loop->is_running && clock->now - loop->expected >= STALL) {
        clock->stall_end = clock->now;
        clock->stall_length = clock->now - loop->expected;
    }
    loop->expected = MAX(loop->expected, clock->now);
}

static void refresh(void *loop)
{
    loop_refresh(loop);
}

/* libuv's timer only ends the wait; ours fire in `run_timers`. */
static void wake_up(UNUSED uv_timer_t *timer)
{
}

static nanoseconds time_to_next_timer(const struct loop *loop)
{
    return MAX(clock_next(&loop->clock) - loop->clock.now, 0);
}

static void run_timers(uv_prepare_t *handle)
{
    struct loop *loop = handle->data;
    loop_refresh(loop);
    if (!loop->is_stopping)
        clock_advance(&loop->clock, loop->clock.now);
    bool has_more = socket_layer_flush(loop->sockets);
    loop_refresh(loop);
    nanoseconds wait = loop->is_stopping || has_more ? 0 : time_to_next_timer(loop);
    if (wait && loop->on_idle) {
        nanoseconds longest = loop->on_idle(loop->idle_context);
        wait = MIN(longest, time_to_next_timer(loop));
    }
    wait = MIN(wait, PULSE);
    uv_update_time(&loop->uv);
    loop->expected = loop->clock.now + wait;
    uv_timer_start(&loop->timer, wake_up, (uint64_t)((wait + MILLISECOND - 1) / MILLISECOND), 0);
}

/* The usual 1,024 is too few for a big cluster's watches. A subject inherits the limit, and some
 * programs close every descriptor below theirs, so it is not raised into the millions. */
static void choose_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = MIN(limit.rlim_max, 65536);
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static void pass_interrupt(uv_async_t *handle)
{
    struct loop *loop = handle->data;
    int signal = interrupt_take();
    loop_refresh(loop);
    if (!signal || loop->clock.now < loop->deaf_until)
        return;
    loop->deaf_until = loop->clock.now + SAME_INTERRUPT;
    loop->on_interrupt(loop->context, signal);
}

struct loop *loop_new(struct error *error)
{
    choose_descriptor_limit();
    struct loop *loop = NEW(struct loop);
    int code = uv_loop_init(&loop->uv);
    if (code) {
        error_set(error, "cannot start an event loop: %s", uv_strerror(code));
        free(loop);
        return NULL;
    }
    loop->origin = time_monotonic();
    loop->clock.epoch = time_wall();
    uv_timer_init(&loop->uv, &loop->timer);
    uv_prepare_init(&loop->uv, &loop->before_waiting);
    loop->before_waiting.data = loop;
    uv_prepare_start(&loop->before_waiting, run_timers);
    uv_async_init(&loop->uv, &loop->interrupted, pass_interrupt);
    loop->interrupted.data = loop;
    loop->sockets = socket_layer_new(&loop->uv, refresh, loop);
    return loop;
}

void loop_free(struct loop *loop)
{
    if (!loop)
        return;
    assert(!loop->is_running);
    uv_close((uv_handle_t *)&loop->timer, NULL);
    uv_close((uv_handle_t *)&loop->before_waiting, NULL);
    if (loop->on_interrupt)
        interrupt_stop_listening();
    uv_close((uv_handle_t *)&loop->interrupted, NULL);
    uv_run(&loop->uv, UV_RUN_DEFAULT);
    socket_layer_free(loop->sockets);
    uv_loop_close(&loop->uv);
    clock_free(&loop->clock);
    free(loop);
}

struct clock *loop_clock(struct loop *loop)
{
    return &loop->clock;
}

struct uv_loop_s *loop_uv(struct loop *loop)
{
    return &loop->uv;
}

struct socket_layer *loop_sockets(struct loop *loop)
{
    return loop->sockets;
}

void loop_run(struct loop *loop)
{
    assert(!loop->is_running);
    loop->expected = time_monotonic() - loop->origin + loop->clock.skipped;
    loop->is_running = true;
    while (!loop->is_stopping)
        uv_run(&loop->uv, UV_RUN_ONCE);
    loop->is_running = false;
    loop->is_stopping = false;
}

void loop_stop(struct loop *loop)
{
    loop->is_stopping = true;
}

/* libuv allows this one call in a signal handler. */
static void wake_for_interrupt(void *handle)
{
    uv_async_send(handle);
}

void loop_on_interrupt(struct loop *loop, void (*handler)(void *context, int signal), void *context)
{
    if (!loop->on_interrupt)
        interrupt_listen(wake_for_interrupt, &loop->interrupted);
    loop->on_interrupt = handler;
    loop->context = context;
}

void loop_on_idle(struct loop *loop, nanoseconds (*on_idle)(void *context), void *context)
{
    loop->on_idle = on_idle;
    loop->idle_context = context;
}

uint64_t loop_events(const struct loop *loop)
{
    return loop->poll_events + socket_layer_events(loop->sockets);
}

bool loop_has_input(struct loop *loop, nanoseconds patience)
{
    struct pollfd backend = {.fd = uv_backend_fd(&loop->uv), .events = POLLIN};
    struct timespec timeout = {.tv_sec = patience / SECOND, .tv_nsec = patience % SECOND};
    return ppoll(&backend, 1, &timeout, NULL) != 0;
}

void loop_skip_to(struct loop *loop, nanoseconds time)
{
    loop_refresh(loop);
    nanoseconds span = MAX(time - loop->clock.now, 0);
    loop->clock.skipped += span;
    loop->clock.now += span;
    loop->expected += span;
}

static void pass_readiness(uv_poll_t *handle, UNUSED int status, UNUSED int events)
{
    struct loop_poll *poll = handle->data;
    poll->loop->poll_events++;
    loop_refresh(poll->loop);
    poll->ready(poll->context);
}

struct loop_poll *loop_poll_new(struct loop *loop, int descriptor, enum loop_event event,
                                void (*ready)(void *context), void *context)
{
    struct loop_poll *poll = NEW(struct loop_poll);
    *poll = (struct loop_poll){.loop = loop, .ready = ready, .context = context};
    uv_poll_init(&loop->uv, &poll->handle, descriptor);
    poll->handle.data = poll;
    uv_poll_start(&poll->handle, event == LOOP_READABLE ? UV_READABLE : UV_WRITABLE,
                  pass_readiness);
    return poll;
}

static void free_poll(uv_handle_t *handle)
{
    free(handle->data);
}

void loop_poll_free(struct loop_poll *poll)
{
    if (poll)
        uv_close((uv_handle_t *)&poll->handle, free_poll);
}
