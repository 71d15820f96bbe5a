#include "common/net/server.h"

#include "common/net/http1.h"
#include "common/net/http2.h"

/* A client that falls silent in the middle of asking gets about as long as kube-apiserver gives. */
#define SWEEP_PERIOD (5 * SECOND)
enum { SILENT_SWEEPS = 6 };

struct http_server {
    struct loop *loop;
    struct tls_context *tls;
    struct tcp_listener *listener;
    struct connections connections;
    struct timer sweep;
    http_handler *handler;
    void *context;
};

static void on_request(void *owner, struct http_stream *stream)
{
    struct http_server *server = owner;
    const char *agent = http_header(&stream->incoming, "user-agent");
    if (!stream->connection->agent || !string_equal(stream->connection->agent, agent))
        string_replace(&stream->connection->agent, string_copy(agent));
    server->handler(server->context, stream);
}

static void on_gone(UNUSED void *owner, struct connection *connection)
{
    LIST_REMOVE(connection, link);
    connection_free(connection);
}

static void end_if_stalled(struct connection *connection)
{
    struct http_stream *stream;
    if (!connection->protocol || (connection->protocol == &http1_protocol && !connection->agent))
        socket_abort(connection->socket);
    else
        TAILQ_FOREACH (stream, &connection->streams, link)
            if (!stream->incoming.is_complete)
                http_abort(stream);
}

static void sweep(void *context)
{
    struct http_server *server = context;
    struct connection *connection;
    LIST_FOREACH (connection, &server->connections, link)
        if (connection->silence++ == SILENT_SWEEPS)
            end_if_stalled(connection);
    timer_after(loop_clock(server->loop), &server->sweep, SWEEP_PERIOD);
}

static void on_accept(void *context, int descriptor)
{
    static const struct connection_type type = {.http1 = &http1_protocol,
                                                .http2 = &http2_protocol,
                                                .on_request = on_request,
                                                .on_gone = on_gone};
    struct http_server *server = context;
    struct connection *connection =
        connection_new(server->loop, descriptor, server->tls, &type, server);
    if (connection)
        LIST_INSERT_HEAD(&server->connections, connection, link);
}

struct http_server *http_server_new(struct loop *loop, struct address *address,
                                    struct tls_context *tls, http_handler *handler, void *context,
                                    struct error *error)
{
    struct http_server *server = NEW(struct http_server);
    *server = (struct http_server){.loop = loop,
                                   .tls = tls,
                                   .sweep = {.fire = sweep, .context = server},
                                   .handler = handler,
                                   .context = context};
    server->listener = tcp_listen(loop, address, on_accept, server, error);
    if (!server->listener) {
        free(server);
        return NULL;
    }
    timer_after(loop_clock(loop), &server->sweep, SWEEP_PERIOD);
    return server;
}

size_t http_server_connections(const struct http_server *server, const char *agent)
{
    size_t count = 0;
    const struct connection *connection;
    LIST_FOREACH (connection, &server->connections, link)
        count += !agent || (connection->agent && string_equal(connection->agent, agent));
    return count;
}

const struct tls_peer *http_server_peer(const struct http_stream *stream)
{
    struct connection *connection = stream->connection;
    return connection && connection->tls ? tls_peer(connection->tls) : NULL;
}

void http_server_free(struct http_server *server)
{
    if (!server)
        return;
    timer_stop(loop_clock(server->loop), &server->sweep);
    tcp_listener_free(server->listener);
    struct connection *connection, *next;
    LIST_FOREACH_SAFE (connection, &server->connections, link, next)
        connection_free(connection);
    free(server);
}
