#include "fakeapi/proxy/transport.h"

#include "common/net/websocket.h"
#include "fakeapi/request/status.h"

/* These speak of one connection, and each side has its own. */
#define OF_CONNECTION                                                                              \
    ":scheme,connection,keep-alive,proxy-connection,te,trailer,transfer-encoding,upgrade,content-" \
    "length"
/* And these would say who the client is. */
#define OF_CLIENT "host,expect,authorization,proxy-authorization"

bool relay_ends_websocket(const struct request *request)
{
    const struct http_message *message = &request->stream->incoming;
    return request->verb == VERB_WATCH && request->resource && websocket_is_asked(message) &&
           !websocket_check(message).status &&
           !text_contains(text_of(http_header(message, "accept")), "cbor");
}

static bool is_upgrade(const struct request *request)
{
    return *http_header(&request->stream->incoming, "upgrade") && !relay_ends_websocket(request);
}

bool relay_is_opaque(const struct request *request)
{
    return is_upgrade(request) ||
           (request->endpoint && text_in_list(text_of(request->endpoint->subresource),
                                              "log,exec,attach,portforward,proxy"));
}

static void move_body(struct buffer *from, struct buffer *to)
{
    if (to->size) {
        buffer_append(to, buffer_text(from));
        buffer_truncate(from, 0);
    } else {
        struct buffer empty = *to;
        *to = *from;
        *from = empty;
    }
}

static void take_input(struct relay *relay)
{
    struct http_message *incoming = &relay->stream->incoming, *response = &relay->response;
    if (incoming->has_head && !response->has_head) {
        response->has_head = true;
        response->status = incoming->status;
        VECTOR_EACH (header, &incoming->headers)
            http_add_header(response, header->name, text_of(header->value));
        struct proxy *proxy = relay->proxy;
        cluster_link_note_status(relay_is_opaque(relay->request) ? proxy->http1_link : proxy->link,
                                 response->status);
    }
    move_body(&incoming->body, &response->body);
    response->is_complete = incoming->is_complete;
}

static void on_close(void *owner, const char *failure)
{
    struct relay *relay = owner;
    take_input(relay);
    relay->stream = NULL;
    relay->has_ended = true;
    if (!relay->response.is_complete && relay->response.status != 101)
        relay->failure = string_copy(failure ? failure : "the answer broke off");
    if (relay->step)
        relay->step(relay);
}

static void on_input(void *owner)
{
    struct relay *relay = owner;
    take_input(relay);
    if (relay->response.is_complete) {
        /* Its connection is free for the next request, whatever becomes of this one. */
        http_disown(relay->stream);
        on_close(relay, NULL);
    } else if (relay->step) {
        relay->step(relay);
    } else { /* a fault is holding its start */
        relay_pause(relay, relay->response.body.size > RELAY_UNSENT);
    }
}

void relay_send(struct relay *relay, const char *target)
{
    const struct request *request = relay->request;
    const struct http_message *original = &request->stream->incoming;
    /* Only HTTP/1.1 can be upgraded, or be made to wait without holding up other requests. */
    struct cluster_link *link =
        relay_is_opaque(request) ? relay->proxy->http1_link : relay->proxy->link;
    struct http_stream *stream = relay->stream =
        cluster_link_request(link, request->method, target);
    VECTOR_EACH (header, &original->headers) {
        struct text name = text_of(header->name);
        if (!text_in_list(name, OF_CONNECTION "," OF_CLIENT) && !text_starts(name, "x-remote-"))
            http_add_header(&stream->outgoing, header->name, text_of(header->value));
    }
    if (is_upgrade(request)) {
        http_add_header(&stream->outgoing, "connection", TEXT("Upgrade"));
        http_add_header(&stream->outgoing, "upgrade", text_of(http_header(original, "upgrade")));
    }
    buffer_append(&stream->outgoing.body, buffer_text(&original->body));
    stream->owner = relay;
    stream->on_input = on_input;
    stream->on_close = on_close;
}

void relay_copy_head(struct relay *relay, bool is_decompressed)
{
    const struct http_message *response = &relay->response;
    struct http_message *outgoing = &relay->request->stream->outgoing;
    outgoing->status = response->status;
    outgoing->has_head = true;
    VECTOR_EACH (header, &response->headers) {
        struct text name = text_of(header->name);
        bool is_ours = response->status == 101
                           ? text_in_list(name, "content-length,transfer-encoding")
                           : text_in_list(name, OF_CONNECTION);
        /* An apiserver sets no cookie. A gateway's may stand for the credentials. */
        is_ours |= text_is(name, "set-cookie") && !relay_is_opaque(relay->request);
        if (!is_ours && !(is_decompressed && text_is(name, "content-encoding")))
            http_add_header(outgoing, header->name, text_of(header->value));
    }
}

void relay_pass_down(struct relay *relay)
{
    struct request *request = relay->request;
    struct http_stream *client = request->stream;
    move_body(&relay->response.body, &client->outgoing.body);
    relay_pause(relay, client->outgoing.body.size > RELAY_UNSENT);
    if (!relay->has_ended || (relay->failure && client->outgoing.body.size)) {
        http_flush(client);
        return;
    }
    if (relay->failure) {
        http_abort(client);
    } else {
        http_disown(client);
        http_finish(client);
    }
    request_free(request);
}

/* It is called while the client's connection is writing, which must end before that is cut. */
static void on_client_drain(void *owner)
{
    struct relay *relay = owner;
    timer_after(relay->proxy->api->clock, &relay->wake, 0);
}

static void pass_up(void *owner)
{
    struct relay *relay = owner;
    struct http_stream *client = relay->request->stream, *upstream = relay->stream;
    if (!upstream) {
        buffer_truncate(&client->incoming.body, 0);
        return;
    }
    move_body(&client->incoming.body, &upstream->outgoing.body);
    http_pause(client, upstream->outgoing.body.size > RELAY_UNSENT);
    http_flush(upstream);
}

static void on_client_close(void *owner, UNUSED const char *failure)
{
    struct relay *relay = owner;
    /* Its last words, such as the end of a file that it copied, are still to be delivered. */
    if (relay->stream && relay->response.status == 101) {
        http_disown(relay->stream);
        http_pause(relay->stream, false);
        http_finish(relay->stream);
        relay->stream = NULL;
    }
    request_free(relay->request);
}

void relay_pass_through(struct relay *relay, void (*step)(struct relay *relay))
{
    struct http_stream *client = relay->request->stream;
    request_enter(relay->request, PHASE_RESPOND);
    relay_copy_head(relay, false);
    client->owner = relay;
    client->on_drain = on_client_drain;
    client->on_close = on_client_close;
    if (relay->response.status == 101) {
        buffer_truncate(&client->incoming.body, 0);
        client->on_input = pass_up;
        if (relay->stream)
            relay->stream->on_drain = pass_up;
    }
    relay->step = step;
    step(relay);
}
