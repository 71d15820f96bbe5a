/* Joins a socket, TLS and a version of HTTP. For use inside net/ only. */
#pragma once

#include "common/net/loop.h"
#include "common/net/socket.h"
#include "common/net/stream.h"
#include "common/net/tunnel.h"

/* How much a protocol produces in one turn, so that no connection starves the others. */
enum { CONNECTION_TURN = 60 * 1024 };

struct connection;

/* A version of HTTP. */
struct protocol {
    bool is_multiplexed;
    void (*start)(struct connection *connection);
    void (*stop)(struct connection *connection);
    /* Empty `bytes` mean that the peer has closed. */
    bool (*receive)(struct connection *connection, struct text bytes);
    /* Returns false when the connection has no more use. */
    bool (*produce)(struct connection *connection, struct buffer *out);
    bool (*has_room)(const struct connection *connection);
    void (*flush)(struct http_stream *stream);
    void (*abort)(struct http_stream *stream);
    void (*resume)(struct http_stream *stream); /* after a pause, if it is multiplexed */
};

/* How the owner uses a connection: what it speaks, and what it hears of. */
struct connection_type {
    /* The TLS handshake chooses between them. */
    const struct protocol *http1, *http2;
    /* Set on a server: a whole request has arrived. */
    void (*on_request)(void *owner, struct http_stream *stream);
    /* Set on a client: the handshake has ended. */
    void (*on_ready)(void *owner, struct connection *connection);
    /* The socket has closed. The owner frees the connection. */
    void (*on_gone)(void *owner, struct connection *connection);
};

struct connection {
    LIST_ENTRY(connection) link; /* the owner's */
    const struct connection_type *type;
    void *owner;
    char *agent; /* on a server, the User-Agent of the latest request; or NULL */
    struct socket *socket;
    struct tunnel *tunnel; /* a client may set it before it returns to the loop */
    struct tls_session *tls;
    const struct protocol *protocol; /* NULL during the handshake */
    void *state;                     /* the protocol's */
    struct http_streams streams;
    size_t stream_count;
    struct error failure;
    bool has_failed;
    bool is_retired; /* a client cut it, and not for any fault of the server */
    int silence;     /* the owner counts it up, and any byte from the peer clears it */
};

LIST_HEAD(connections, connection);

/* Takes the descriptor. Without `tls` it speaks plain HTTP/1.1, and is ready at once. */
struct connection *connection_new(struct loop *loop, int descriptor, struct tls_context *tls,
                                  const struct connection_type *type, void *owner);

/* Closes its streams, which their owners hear of. */
void connection_free(struct connection *connection);

static inline bool connection_is_server(const struct connection *connection)
{
    return connection->type->on_request != NULL;
}

void connection_add_stream(struct connection *connection, struct http_stream *stream);
void connection_wake(struct connection *connection);

/* For a protocol: part of a body has arrived. */
void connection_add_body(struct http_stream *stream, struct text bytes);

/* For a protocol: tells the owner that the head, a part of the body, or the end has arrived. */
void connection_announce(struct http_stream *stream);
