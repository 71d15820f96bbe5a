/* The event loop: one thread, one clock. It is libuv's. */
#pragma once

#include "common/base/clock.h"

struct loop;

struct loop *loop_new(struct error *error);

/* Everything that was made on the loop must have been freed. */
void loop_free(struct loop *loop);

struct clock *loop_clock(struct loop *loop);

/* Runs until `loop_stop`, which may also come first. */
void loop_run(struct loop *loop);
void loop_stop(struct loop *loop);

/* Calls `handler` for SIGINT, SIGTERM and SIGHUP, in place of their usual effect, until the loop is
 * freed. Two that come at nearly the same time count as one. One loop of a process may do so. */
void loop_on_interrupt(struct loop *loop, void (*handler)(void *context, int signal),
                       void *context);

/* Calls `ready` while a descriptor that is not a connection can be read, or written. The caller
 * keeps the descriptor, and frees the poll before closing it. */
struct loop_poll;
enum loop_event { LOOP_READABLE, LOOP_WRITABLE };
struct loop_poll *loop_poll_new(struct loop *loop, int descriptor, enum loop_event event,
                                void (*ready)(void *context), void *context);
void loop_poll_free(struct loop_poll *poll);

/* Calls `on_idle`, unless it is NULL, each time that the loop is about to wait. It returns for how
 * long the loop may wait at most. */
void loop_on_idle(struct loop *loop, nanoseconds (*on_idle)(void *context), void *context);

/* Grows whenever a socket or a poll has an event. Timers do not count. */
uint64_t loop_events(const struct loop *loop);

/* Whether an event is there to be handled. It waits up to `patience` for one, in real time. */
bool loop_has_input(struct loop *loop, nanoseconds patience);

/* Sets the clock ahead to `time`, unless that has passed. */
void loop_skip_to(struct loop *loop, nanoseconds time);

/* For code that hands libuv or the sockets a callback. Each such starts with `loop_refresh`, which
 * brings the clock up to date. */
struct uv_loop_s *loop_uv(struct loop *loop);
struct socket_layer *loop_sockets(struct loop *loop);
void loop_refresh(struct loop *loop);
