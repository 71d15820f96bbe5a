/* A connected socket, served by libwebsockets in its raw role. Its HTTP roles hang on what
 * Kubernetes clients send, so TLS and HTTP are layered on top of this. */
#pragma once

#include "common/base/buffer.h"
#include "common/net/loop.h"

struct socket_layer *socket_layer_new(struct loop *loop, struct error *error);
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
struct socket *socket_adopt(struct loop *loop, int descriptor, const struct socket_events *events,
                            void *owner);

/* Asks for one call of `on_writable`. */
void socket_want_write(struct socket *socket);

/* While it is held, nothing is read, and so the peer comes to wait. */
void socket_hold_input(struct socket *socket, bool is_held);

/* Drops what is unsent. `on_close` follows. */
void socket_abort(struct socket *socket);

/* Closes it with no more events. */
void socket_release(struct socket *socket);
