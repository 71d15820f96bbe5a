/* A connected socket, on which TLS and HTTP are layered.
 *
 * An owner does not push bytes. It asks for a turn, and gets one when all that it gave before is
 * with the kernel. So a slow peer costs one turn's bytes, and a long answer keeps nobody waiting.
 */
#pragma once

#include "common/base/buffer.h"

struct uv_loop_s;

/* The most that is read from one socket between two flushes. */
enum { SOCKET_READ_SIZE = 64 * 1024 };

/* The sockets of one loop. `before_event` is called before each event of any of them. */
struct socket_layer *socket_layer_new(struct uv_loop_s *uv, void (*before_event)(void *context),
                                      void *context);

/* Each socket must have closed, or have been released. */
void socket_layer_free(struct socket_layer *layer);

/* Gives one turn to each socket that has asked. The loop calls this before it waits, and must not
 * wait if it returns true: some have asked again. */
bool socket_layer_flush(struct socket_layer *layer);

/* Grows whenever a socket has an event, or does what its peer can notice. */
uint64_t socket_layer_events(const struct socket_layer *layer);

struct socket;

/* None of these is called from inside a function below. `bytes` are valid during the call. */
struct socket_events {
    void (*on_data)(void *owner, struct text bytes);
    /* Appends what there is to send. Returning false closes the socket once that has gone. */
    bool (*on_writable)(void *owner, struct buffer *out);
    /* The socket is gone. */
    void (*on_close)(void *owner);
};

/* Takes the descriptor, also when it fails and returns NULL. */
struct socket *socket_adopt(struct socket_layer *layer, int descriptor,
                            const struct socket_events *events, void *owner);

/* Asks for one call of `on_writable`. */
void socket_want_write(struct socket *socket);

/* While it is held, nothing is read, and so the peer comes to wait. */
void socket_hold_input(struct socket *socket, bool is_held);

/* Drops what is unsent. `on_close` follows. */
void socket_abort(struct socket *socket);

/* Closes it with no more events. */
void socket_release(struct socket *socket);
