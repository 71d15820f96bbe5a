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

/* For code that hands libuv or the sockets a callback. Each such starts with `loop_refresh`, which
 * brings the clock up to date. */
struct uv_loop_s *loop_uv(struct loop *loop);
struct socket_layer *loop_sockets(struct loop *loop);
void loop_refresh(struct loop *loop);
