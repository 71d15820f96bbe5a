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
 *     that is not Go, nothing more is skipped.
 *
 * followed.h takes a command in. gate.h hears of its programs and connections, and calls.h acts on
 * those; shift.h changes a program's clock. idle.h looks at each process (member.h) and at the
 * connections (wires.h). */
#pragma once

#include "common/net/tcp.h"
#include "replay/clock/events.h"

enum clock_choice { CLOCK_CHOICE_USUAL, CLOCK_CHOICE_SKIP, CLOCK_CHOICE_REAL };

/* `events` are borrowed. Free it before the loop, and after its commands have ended. */
struct skipper *skipper_new(struct loop *loop, const struct skipper_events *events, void *context);
void skipper_free(struct skipper *self);

/* kubetape itself starts to connect, to a webhook. Until TCP has made the connection, `may_skip`
 * must say no. */
void skipper_note_dial(struct skipper *self, const struct address *address);

/* Why time was not skipped, at least for a while; or NULL. */
const char *skipper_hindrance(const struct skipper *self);
