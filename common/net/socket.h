/* A connected socket, served by libwebsockets in its raw role. Its HTTP roles hang on what
 * Kubernetes clients send, so TLS and HTTP are layered on top of this.
 *
 * libwebsockets reads, and says when a full socket has room again. Every write is one `send`, and
 * never `lws_write`. That is safe only after asking for room, which costs four changes to epoll's
 * set for each answer, and a socket nearly always has room. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/error.h"

struct uv_loop_s;

/* The sockets of one loop. `before_event` is called before each event of any of them. */
struct socket_layer *socket_layer_new(struct uv_loop_s *uv, void (*before_event)(void *context),
                                      void *context, struct error *error);
void socket_layer_free(struct socket_layer *layer);

/* Writes for the sockets that have asked. The loop calls this before it waits. */
void socket_layer_flush(struct socket_layer *layer);

struct socket;

/* None of these is called from inside a function below. `bytes` are valid during the call. */
struct socket_events {
    void (*on_data)(void *owner, struct text bytes);
    /* Appends what there is to send. Returning false closes the socket once that has gone. */
    bool (*on_writable)(void *owner, struct buffer *out);
    /* The socket has been freed. */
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
