/* The time and the timers of code that does no I/O. An event loop drives it, or a test does. */
#pragma once

#include "common/base/times.h"

/* Set `fire` and `context` once. The owner stops a timer before freeing it. The clock only points
 * at it. */
struct timer {
    void (*fire)(void *context);
    void *context;
    nanoseconds due;
    uint64_t order; /* timers due together fire in the order they were set */
    size_t slot;    /* one more than its place in the heap; 0 when it is not set */
};

struct clock {
    nanoseconds now;     /* since the clock began */
    nanoseconds epoch;   /* the wall time at which it began */
    nanoseconds skipped; /* how much of `now` has not really passed */
    /* When this process last went on after it had stood still, and for how long it had. */
    nanoseconds stall_end, stall_length;
    uint64_t next_order;
    VECTOR(struct timer *) heap;
};

void clock_free(struct clock *clock);

static inline nanoseconds clock_wall(const struct clock *clock)
{
    return clock->epoch + clock->now;
}

/* When the first timer is due, or NEVER. */
nanoseconds clock_next(const struct clock *clock);

/* Sets the time and fires what is due. A timer set meanwhile waits for the next call. */
void clock_advance(struct clock *clock, nanoseconds now);

/* Sets the timer, or moves it if it is set. */
void timer_at(struct clock *clock, struct timer *timer, nanoseconds due);
void timer_after(struct clock *clock, struct timer *timer, nanoseconds delay);
void timer_stop(struct clock *clock, struct timer *timer);

static inline bool timer_is_set(const struct timer *timer)
{
    return timer->slot != 0;
}
