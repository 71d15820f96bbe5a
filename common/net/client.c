#include "common/net/client.h"

#include "common/net/http1.h"
#include "common/net/http2.h"

#define HANDSHAKE_TIMEOUT (15 * SECOND)

struct http_client {
    struct loop *loop;
    struct address address;
    char *authority;
    struct tls_context *tls;
    struct connections connections; /* that are ready */
    struct http_streams waiting;
    /* One connection is made at a time, as it may turn out to have room for all who wait. */
    struct tcp_dial *dial;
    struct connection *newest;
    struct timer dispatch, handshake_deadline, health;
    int ping_after, ping_timeout; /* seconds */
    const struct forward_proxy *proxy;
    struct tls_context *proxy_tls;
    const struct http_gate *gate;
    void *gate_context;
    void (*on_dial)(void *context, const struct address *address);
    void *dial_context;
};

static void fail_waiting(struct http_client *client, const char *reason)
{
    AUTO_FREE char *via = client->proxy ? address_format(&client->proxy->address) : NULL;
    AUTO_FREE char *failure =
        string_format("cannot connect to %s%s%s: %s", client->authority,
                      via ? " through the proxy " : "", via ? via : "", reason);
    /* An owner may ask again from `on_close`; that request gets an attempt of its own. */
    struct http_streams failed = TAILQ_HEAD_INITIALIZER(failed);
    TAILQ_CONCAT(&failed, &client->waiting, link);
    struct http_stream *stream, *next;
    TAILQ_FOREACH_SAFE (stream, &failed, link, next)
        http_stream_close(stream, failure);
}

static void cut(struct connection *connection, const char *reason)
{
    error_set(&connection->failure, "%s", reason);
    connection->has_failed = true;
    socket_abort(connection->socket);
}

/* TCP's own probes end at the nearest load balancer. A ping must reach the server. */
static void check_health(void *context)
{
    struct http_client *client = context;
    struct connection *connection;
    LIST_FOREACH (connection, &client->connections, link) {
        if (connection->protocol != &http2_protocol || connection->has_failed)
            continue;
        int seconds = connection->silence++;
        if (seconds == client->ping_after)
            http2_ping(connection);
        else if (seconds >= client->ping_after + client->ping_timeout)
            cut(connection, "the server did not answer a ping");
    }
    if (client->ping_after && !LIST_EMPTY(&client->connections))
        timer_after(loop_clock(client->loop), &client->health, SECOND);
}

static void on_ready(void *owner, struct connection *connection)
{
    struct http_client *client = owner;
    client->newest = NULL;
    LIST_INSERT_HEAD(&client->connections, connection, link);
    if (client->ping_after && !timer_is_set(&client->health))
        timer_after(loop_clock(client->loop), &client->health, SECOND);
    timer_stop(loop_clock(client->loop), &client->handshake_deadline);
    timer_after(loop_clock(client->loop), &client->dispatch, 0);
}

static void on_gone(void *owner, struct connection *connection)
{
    struct http_client *client = owner;
    bool was_newest = connection == client->newest;
    if (was_newest) {
        client->newest = NULL;
        timer_stop(loop_clock(client->loop), &client->handshake_deadline);
    } else {
        LIST_REMOVE(connection, link);
    }
    /* A server that hangs up on each new connection must not be dialled in a loop. */
    if (was_newest ||
        (LIST_EMPTY(&client->connections) && connection->has_failed && !connection->is_retired))
        fail_waiting(client, connection->failure.message);
    connection_free(connection);
}

static void give_up_handshake(void *context)
{
    struct http_client *client = context;
    const struct tunnel *tunnel = client->newest->tunnel;
    error_set(&client->newest->failure, "%s",
              tunnel && !tunnel_is_open(tunnel) ? "the proxy did not answer"
                                                : "the TLS handshake timed out");
    on_gone(client, client->newest);
}

static void on_dialled(void *context, int descriptor, const char *failure)
{
    static const struct connection_type type = {.http1 = &http1_protocol,
                                                .http2 = &http2_protocol,
                                                .on_ready = on_ready,
                                                .on_gone = on_gone};
    struct http_client *client = context;
    client->dial = NULL;
    if (!failure)
        client->newest = connection_new(client->loop, descriptor, client->tls, &type, client);
    if (client->newest && client->proxy)
        client->newest->tunnel = tunnel_new(client->proxy, client->proxy_tls, &client->address);
    if (!client->newest)
        fail_waiting(client, failure ? failure : "too many open sockets");
    else if (client->tls)
        timer_after(loop_clock(client->loop), &client->handshake_deadline, HANDSHAKE_TIMEOUT);
    else
        on_ready(client, client->newest);
}

static struct connection *find_room(struct http_client *client)
{
    struct connection *connection;
    LIST_FOREACH (connection, &client->connections, link)
        if (!connection->has_failed && connection->protocol->has_room(connection))
            return connection;
    return NULL;
}

static void dispatch(void *context)
{
    struct http_client *client = context;
    const char *failure = NULL;
    if (TAILQ_EMPTY(&client->waiting) ||
        (client->gate && !client->gate->is_open(client->gate_context, &failure))) {
        if (failure)
            fail_waiting(client, failure);
        return;
    }
    struct http_stream *stream, *next;
    TAILQ_FOREACH_SAFE (stream, &client->waiting, link, next) {
        struct connection *connection = find_room(client);
        if (!connection && !stream->is_aborted)
            break;
        TAILQ_REMOVE(&client->waiting, stream, link);
        if (stream->is_aborted) {
            http_stream_close(stream, NULL);
        } else {
            if (client->gate)
                client->gate->sign(client->gate_context, &stream->outgoing);
            connection_add_stream(connection, stream);
            http_flush(stream);
        }
    }
    const struct address *first_hop = client->proxy ? &client->proxy->address : &client->address;
    if (TAILQ_EMPTY(&client->waiting) || client->dial || client->newest)
        return;
    client->dial = tcp_dial(client->loop, first_hop, on_dialled, client);
    if (client->on_dial)
        client->on_dial(client->dial_context, first_hop);
}

static int seconds_from_environment(const char *name, int otherwise)
{
    int64_t seconds;
    return text_to_integer(text_of(getenv(name)), &seconds) && seconds >= 0 && seconds <= 86400
               ? (int)seconds
               : otherwise;
}

struct http_client *http_client_new(struct loop *loop, const struct address *address,
                                    struct tls_context *tls)
{
    struct http_client *client = NEW(struct http_client);
    *client = (struct http_client){
        .loop = loop,
        .address = *address,
        .authority = address_format(address),
        .tls = tls,
        .dispatch = {.fire = dispatch, .context = client},
        .handshake_deadline = {.fire = give_up_handshake, .context = client},
        .health = {.fire = check_health, .context = client},
        /* The variables and the defaults of Kubernetes' own clients. */
        .ping_after = seconds_from_environment("HTTP2_READ_IDLE_TIMEOUT_SECONDS", 30),
        .ping_timeout = seconds_from_environment("HTTP2_PING_TIMEOUT_SECONDS", 15),
    };
    TAILQ_INIT(&client->waiting);
    return client;
}

void http_client_free(struct http_client *client)
{
    if (!client)
        return;
    tcp_dial_cancel(client->dial);
    if (client->newest)
        connection_free(client->newest);
    struct connection *connection, *next;
    LIST_FOREACH_SAFE (connection, &client->connections, link, next)
        connection_free(connection);
    fail_waiting(client, "the client was closed");
    timer_stop(loop_clock(client->loop), &client->dispatch);
    timer_stop(loop_clock(client->loop), &client->handshake_deadline);
    timer_stop(loop_clock(client->loop), &client->health);
    free(client->authority);
    free(client);
}

void http_client_use_forward_proxy(struct http_client *client, const struct forward_proxy *proxy,
                                   struct tls_context *tls)
{
    client->proxy = proxy->kind == FORWARD_PROXY_NONE ? NULL : proxy;
    client->proxy_tls = tls;
}

void http_client_change_tls(struct http_client *client, struct tls_context *tls)
{
    client->tls = tls;
    struct connection *connection;
    LIST_FOREACH (connection, &client->connections, link) {
        connection->is_retired = true;
        cut(connection, "the client certificate has changed");
    }
}

void http_client_use_gate(struct http_client *client, const struct http_gate *gate, void *context)
{
    client->gate = gate;
    client->gate_context = context;
}

void http_client_resume(struct http_client *client)
{
    timer_after(loop_clock(client->loop), &client->dispatch, 0);
}

void http_client_on_dial(struct http_client *client,
                         void (*on_dial)(void *context, const struct address *address),
                         void *context)
{
    client->on_dial = on_dial;
    client->dial_context = context;
}

void http_client_never_ping(struct http_client *client)
{
    client->ping_after = 0;
}

bool http_client_is_dialling(const struct http_client *client)
{
    return client->dial;
}

bool http_client_is_at_rest(const struct http_client *client)
{
    const struct connection *connection;
    LIST_FOREACH (connection, &client->connections, link)
        if (connection->stream_count)
            return false;
    return TAILQ_EMPTY(&client->waiting);
}

struct http_stream *http_client_request(struct http_client *client, const char *method,
                                        const char *target)
{
    return http_client_request_for(client, client->authority, method, target);
}

struct http_stream *http_client_request_for(struct http_client *client, const char *authority,
                                            const char *method, const char *target)
{
    struct http_stream *stream = NEW(struct http_stream);
    stream->outgoing = (struct http_message){.method = string_copy(method),
                                             .target = string_copy(target),
                                             .has_head = true,
                                             .is_complete = true};
    http_add_header(&stream->outgoing, "host", text_of(authority));
    TAILQ_INSERT_TAIL(&client->waiting, stream, link);
    timer_after(loop_clock(client->loop), &client->dispatch, 0);
    return stream;
}
