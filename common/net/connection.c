#include "common/net/connection.h"

#include <assert.h>

/* The plain bytes of one turn. All connections share these, so they stay in the processor's cache.
 */
static struct buffer received, produced;

void connection_wake(struct connection *connection)
{
    if (connection->socket)
        socket_want_write(connection->socket);
}

static void start_protocol(struct connection *connection, const struct protocol *protocol)
{
    assert(!connection->protocol);
    connection->protocol = protocol;
    protocol->start(connection);
}

static bool take_in(struct connection *connection, struct text bytes)
{
    connection->silence = 0;
    if (connection->tunnel) {
        if (!tunnel_receive(connection->tunnel, bytes, &bytes, &connection->failure))
            return false;
        if (tunnel_has_output(connection->tunnel))
            connection_wake(connection);
        if (!bytes.size)
            return true;
    }
    if (!connection->tls)
        return connection->protocol->receive(connection, bytes);
    struct buffer *plain = &received;
    buffer_truncate(plain, 0);
    if (!tls_receive(connection->tls, bytes, plain, &connection->failure))
        return false;
    if (tls_has_output(connection->tls))
        connection_wake(connection);
    if (!connection->protocol && tls_is_ready(connection->tls)) {
        const struct connection_type *type = connection->type;
        start_protocol(connection, tls_chose_http2(connection->tls) ? type->http2 : type->http1);
        if (type->on_ready)
            type->on_ready(connection->owner, connection);
    }
    return !plain->size || !connection->protocol ||
           connection->protocol->receive(connection, buffer_text(plain));
}

static void on_data(void *owner, struct text bytes)
{
    struct connection *connection = owner;
    if (!connection->has_failed && bytes.size && !take_in(connection, bytes)) {
        connection->has_failed = true;
        connection_wake(connection); /* to send the alert or the 400, and close */
    }
}

static bool give_out(struct connection *connection, struct buffer *out)
{
    struct buffer *plain = connection->tls ? &produced : out;
    bool keep = !connection->protocol || connection->protocol->produce(connection, plain);
    if (plain->size >= CONNECTION_TURN)
        connection_wake(connection);
    if (connection->tls) {
        tls_send(connection->tls, buffer_text(plain), out);
        buffer_truncate(plain, 0);
    }
    return keep && !connection->has_failed;
}

static bool on_writable(void *owner, struct buffer *out)
{
    struct connection *connection = owner;
    if (!connection->tunnel)
        return give_out(connection, out);
    AUTO_BUFFER payload = {0};
    bool keep = give_out(connection, &payload);
    tunnel_send(connection->tunnel, buffer_text(&payload), out);
    return keep;
}

static void on_close(void *owner)
{
    struct connection *connection = owner;
    connection->socket = NULL;
    if (!connection->has_failed) {
        if (connection->protocol)
            connection->protocol->receive(connection, NO_TEXT);
        error_set(&connection->failure, "the connection was closed");
    }
    connection->type->on_gone(connection->owner, connection);
}

struct connection *connection_new(struct loop *loop, int descriptor, struct tls_context *tls,
                                  const struct connection_type *type, void *owner)
{
    static const struct socket_events socket_events = {on_data, on_writable, on_close};
    struct connection *connection = NEW(struct connection);
    connection->socket = socket_adopt(loop_sockets(loop), descriptor, &socket_events, connection);
    if (!connection->socket) {
        free(connection);
        return NULL;
    }
    connection->type = type;
    connection->owner = owner;
    TAILQ_INIT(&connection->streams);
    if (!tls) {
        start_protocol(connection, type->http1);
        return connection;
    }
    connection->tls = tls_session_new(tls);
    if (tls_has_output(connection->tls))
        connection_wake(connection);
    return connection;
}

void connection_free(struct connection *connection)
{
    if (connection->socket)
        socket_release(connection->socket);
    connection->socket = NULL;
    struct http_stream *stream, *next;
    TAILQ_FOREACH_SAFE (stream, &connection->streams, link, next)
        http_stream_close(stream, connection->failure.message);
    assert(connection->stream_count == 0);
    if (connection->protocol)
        connection->protocol->stop(connection);
    tls_session_free(connection->tls);
    tunnel_free(connection->tunnel);
    free(connection->agent);
    free(connection);
}

static void flush_stream(struct http_stream *stream)
{
    stream->connection->protocol->flush(stream);
}

static void abort_stream(struct http_stream *stream)
{
    stream->connection->protocol->abort(stream);
}

static void pause_stream(struct http_stream *stream, bool is_paused)
{
    stream->is_paused = is_paused;
    if (stream->connection->socket && !stream->is_multiplexed)
        socket_hold_input(stream->connection->socket, is_paused);
    else if (stream->connection->socket && !is_paused)
        stream->connection->protocol->resume(stream);
}

static void remove_stream(struct http_stream *stream)
{
    if (!stream->is_multiplexed)
        pause_stream(stream, false);
    TAILQ_REMOVE(&stream->connection->streams, stream, link);
    stream->connection->stream_count--;
    stream->connection = NULL;
    stream->transport = NULL;
    stream->is_multiplexed = false;
}

void connection_add_stream(struct connection *connection, struct http_stream *stream)
{
    static const struct http_transport transport = {.flush = flush_stream,
                                                    .abort = abort_stream,
                                                    .pause = pause_stream,
                                                    .remove = remove_stream};
    assert(!stream->connection);
    stream->transport = &transport;
    stream->is_multiplexed = connection->protocol->is_multiplexed;
    stream->connection = connection;
    TAILQ_INSERT_TAIL(&connection->streams, stream, link);
    connection->stream_count++;
}

void connection_add_body(struct http_stream *stream, struct text bytes)
{
    struct http_message *message = &stream->incoming;
    if (connection_is_server(stream->connection) &&
        message->body.size + bytes.size > HTTP_LARGEST_REQUEST) {
        message->is_oversize = true;
        buffer_free(&message->body);
    }
    if (!message->is_oversize && !stream->is_aborted)
        buffer_append(&message->body, bytes);
}

void connection_announce(struct http_stream *stream)
{
    struct connection *connection = stream->connection;
    if (stream->on_input)
        stream->on_input(stream->owner);
    else if (connection_is_server(connection) && stream->incoming.is_complete)
        connection->type->on_request(connection->owner, stream);
}
