#include "replay/clock/skipper.h"

#include "replay/clock/calls.h"
#include "replay/clock/idle.h"
#include "replay/clock/shift.h"

#include <assert.h>
#include <unistd.h>

/* By how much a thread may be woken late, so that it seldom finds that its time has not come. */
#define LATENESS MILLISECOND
/* The pause before the next look at a busy run. It doubles from one to the other. */
#define SHORTEST_PAUSE (MILLISECOND / 8)
#define LONGEST_PAUSE (8 * MILLISECOND)

static void plan_waking(struct skipper *self)
{
    nanoseconds first = NEVER;
    VECTOR_EACH (member, &self->members)
        first = MIN(first, member_next_due(*member));
    if (first == NEVER)
        timer_stop(self->clock, &self->wake);
    else
        timer_at(self->clock, &self->wake, first + LATENESS);
}

static void wake_due(void *context)
{
    struct skipper *self = context;
    VECTOR_EACH (member, &self->members)
        member_wake(*member, self->clock->now);
    self->is_idle = false;
    self->pause = 0;
    plan_waking(self);
}

static void skip(struct skipper *self)
{
    nanoseconds next = clock_next(self->clock);
    assert(next != NEVER); /* the server always has a timer */
    loop_skip_to(self->loop, next);
    VECTOR_EACH (member, &self->members) {
        skipper_set_clock(self, *member);
        (*member)->unchanged = self->clock->now;
    }
    self->held_since = NEVER;
    self->pause = 0;
}

/* Returns how long the loop may wait. */
static nanoseconds on_idle(void *context)
{
    struct skipper *self = context;
    if (self->has_given_up || !self->commands.count || !self->events->may_skip(self->context))
        return NEVER;
    /* After an event the loop first takes a turn without one, so that it has nothing put off. */
    uint64_t events = loop_events(self->loop);
    if (events != self->loop_events) {
        self->loop_events = events;
        self->is_idle = false;
        self->pause = 0;
        return 0;
    }
    if (self->pause < MILLISECOND && !self->is_idle) {
        /* The loop cannot wait for less than a millisecond, and most work takes less. */
        self->pause = MAX(2 * self->pause, SHORTEST_PAUSE);
        if (loop_has_input(self->loop, self->pause))
            return 0;
        loop_refresh(self->loop);
    }
    bool can_skip = skipper_finds_idle(self);
    plan_waking(self);
    if (can_skip)
        skip(self);
    if (self->pause < MILLISECOND)
        return 0;
    self->pause = MIN(2 * self->pause, LONGEST_PAUSE);
    return self->pause;
}

struct skipper *skipper_new(struct loop *loop, const struct skipper_events *events, void *context)
{
    struct skipper *self = NEW(struct skipper);
    *self = (struct skipper){.loop = loop,
                             .clock = loop_clock(loop),
                             .events = events,
                             .context = context,
                             .wake = {.fire = wake_due, .context = self},
                             .held_since = NEVER};
    struct error error;
    if (!wires_open(&self->wires, &error))
        skipper_give_up(self, string_copy(error.message), HARM_NONE);
    else if (!shift_is_supported)
        skipper_give_up(self, string_copy("this processor is not x86-64"), HARM_NONE);
    else if (access("/proc/thread-self/children", R_OK))
        skipper_give_up(self, string_copy("this system does not show a process's children"),
                        HARM_NONE);
    loop_on_idle(loop, on_idle, self);
    return self;
}

void skipper_free(struct skipper *self)
{
    if (!self)
        return;
    assert(!self->commands.count);
    loop_on_idle(self->loop, NULL, NULL);
    timer_stop(self->clock, &self->wake);
    VECTOR_EACH (member, &self->members)
        member_free(*member);
    string_replace(&self->obstacle, NULL);
    free(self->commands.items);
    wires_close(&self->wires);
    free(self->members.items);
    free(self->hindrance);
    free(self);
}

void skipper_note_dial(struct skipper *self, const struct address *address)
{
    self->needs_survey = true;
    self->is_idle = false;
    if (!skipper_is_over(self))
        calls_judge_own(self, address);
}

const char *skipper_hindrance(const struct skipper *self)
{
    return self->hindrance;
}
