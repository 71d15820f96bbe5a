#include "common/base/clock.h"

#include <assert.h>

void clock_free(struct clock *clock)
{
    free(clock->heap.items);
}

static bool is_before(const struct timer *a, const struct timer *b)
{
    return a->due != b->due ? a->due < b->due : a->order < b->order;
}

static void place(struct clock *clock, struct timer *timer, size_t index)
{
    clock->heap.items[index] = timer;
    timer->slot = index + 1;
}

/* Puts `timer` into the hole at `index`, after moving the hole up or down to where it belongs. */
static void settle(struct clock *clock, struct timer *timer, size_t index)
{
    struct timer **heap = clock->heap.items;
    for (; index && is_before(timer, heap[(index - 1) / 2]); index = (index - 1) / 2)
        place(clock, heap[(index - 1) / 2], index);
    for (size_t child; (child = 2 * index + 1) < clock->heap.count; index = child) {
        if (child + 1 < clock->heap.count && is_before(heap[child + 1], heap[child]))
            child++;
        if (!is_before(heap[child], timer))
            break;
        place(clock, heap[child], index);
    }
    place(clock, timer, index);
}

void timer_stop(struct clock *clock, struct timer *timer)
{
    if (!timer->slot)
        return;
    assert(clock->heap.items[timer->slot - 1] == timer); /* it has not moved, and is this clock's */
    clock->heap.count--;
    struct timer *last = clock->heap.items[clock->heap.count];
    if (last != timer)
        settle(clock, last, timer->slot - 1);
    timer->slot = 0;
}

void timer_at(struct clock *clock, struct timer *timer, nanoseconds due)
{
    assert(timer->fire);
    timer_stop(clock, timer);
    timer->due = MAX(due, clock->now);
    timer->order = clock->next_order++;
    VECTOR_PUSH(&clock->heap, timer);
    settle(clock, timer, clock->heap.count - 1);
}

void timer_after(struct clock *clock, struct timer *timer, nanoseconds delay)
{
    timer_at(clock, timer, clock->now + delay);
}

nanoseconds clock_next(const struct clock *clock)
{
    return clock->heap.count ? clock->heap.items[0]->due : NEVER;
}

void clock_advance(struct clock *clock, nanoseconds now)
{
    clock->now = now;
    uint64_t newer = clock->next_order;
    while (clock_next(clock) <= now && clock->heap.items[0]->order < newer) {
        struct timer *timer = clock->heap.items[0];
        timer_stop(clock, timer);
        timer->fire(timer->context);
    }
}
