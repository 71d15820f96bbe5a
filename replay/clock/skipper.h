/* Skips the time in which a run only waits, by setting all its clocks ahead together.
 *
 * The run's time is the real time plus an offset that only grows. kubetape's loop has that offset,
 * and so has each Go program among the commands' descendants, from its first instruction.
 *
 *  1. Time is skipped only while kubetape has nothing to do, every thread of the run sleeps, and
 *     no bytes are on their way. One that is ready to run, however starved, is not asleep.
 *  2. The threads are looked at one by one. The result counts only if no process has used a
 *     processor from before the first to after the last, for none can then have woken another.
 *  3. A skip goes no further than the first timer of anyone, but for the millisecond by which
 *     timers are late anyway. A thread whose timer is due is woken, also when nothing can be
 *     skipped, since the kernel counts its sleep in real time.
 *  4. A process that is not on the run's clock is idle only while it waits for another of the run.
 *  5. Once the run has dealt with anything that keeps real time, such as a database or a client
 * that is not Go, nothing more is skipped.
 *
 * gate.h hears of programs and connections, shift.h changes a program's clock, member.h looks at a
 * process, and wires.h at the connections. */
#pragma once

#include "common/net/loop.h"

#include <sys/types.h>

enum clock_choice { CLOCK_CHOICE_USUAL, CLOCK_CHOICE_SKIP, CLOCK_CHOICE_REAL };

/* What following the clock has done to a run. */
enum harm {
    HARM_NONE,
    HARM_SKEWED, /* it has met something on real time, and the clocks differ by much */
    HARM_BROKEN, /* a program cannot start */
};

struct skipper_events {
    /* Whether the time may be skipped for now. */
    bool (*may_skip)(void *context);
    /* It has a hindrance, for the first time. */
    void (*on_hindered)(void *context);
    /* `skipper_hindrance` says why. */
    void (*on_harm)(void *context, enum harm harm);
};

/* `events` are borrowed. Free it before the loop, and after its commands have ended. */
struct skipper *skipper_new(struct loop *loop, const struct skipper_events *events, void *context);
void skipper_free(struct skipper *self);

/* Why time was not skipped, at least for a while; or NULL. */
const char *skipper_hindrance(const struct skipper *self);

/* For replay/subject/process.c: one command, whose processes it follows.
 *
 * `skipper_expect` gives NULL if there is no need. Otherwise the command's process passes `*socket`
 * to `gate_install`, and `followed_start` then closes our copy. From then on kubetape may wait for
 * the command only in the loop or in the two functions below, since the command waits for kubetape.
 */
struct followed *skipper_expect(struct skipper *self, int *socket);
void followed_start(struct followed *followed, pid_t guardian, int socket);

/* Returns once the descriptor is readable. */
void followed_await(struct followed *followed, int descriptor);

/* The same for a command that has been told to end, or for -1 and one that could not start. It
 * frees `followed`. */
void followed_end(struct followed *followed, int descriptor);
