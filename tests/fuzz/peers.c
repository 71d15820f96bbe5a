/* Targets for the bytes that come over a connection. Each input is cut into pieces at form feeds.
 */
#include "common/net/http1.h"
#include "common/net/http2.h"
#include "common/net/websocket.h"
#include "tests/fuzz/targets.h"

/* Of the one WebSocket that an input can open. */
static uint64_t to_skip;

static void on_websocket_input(void *context)
{
    struct http_stream *stream = context;
    if (websocket_receive(stream, &to_skip))
        return;
    http_disown(stream);
    http_finish(stream);
}

static void on_request(UNUSED void *owner, struct http_stream *stream)
{
    const struct http_message *request = &stream->incoming;
    REQUIRE(request->is_complete && request->body.size <= HTTP_LARGEST_REQUEST);
    if (stream->outgoing.has_head)
        return;
    if (!http_is_multiplexed(stream) && websocket_is_asked(request) &&
        !websocket_check(request).status) {
        websocket_accept(stream);
        to_skip = 0;
        stream->owner = stream;
        stream->on_input = on_websocket_input;
        http_flush(stream);
        return;
    }
    http_begin_response(stream, 200, "text/plain");
    buffer_append(&stream->outgoing.body, buffer_text(&request->body));
    http_finish(stream);
}

static void converse(struct text input, const struct protocol *protocol, bool is_server)
{
    const struct connection_type type = {.on_request = is_server ? on_request : NULL};
    struct connection *connection = NEW(struct connection);
    *connection = (struct connection){.type = &type, .protocol = protocol};
    TAILQ_INIT(&connection->streams);
    protocol->start(connection);
    if (!is_server) {
        struct http_stream *stream = NEW(struct http_stream);
        stream->outgoing = (struct http_message){.method = string_copy("GET"),
                                                 .target = string_copy("/"),
                                                 .has_head = true,
                                                 .is_complete = true};
        http_add_header(&stream->outgoing, "host", TEXT("server"));
        connection_add_stream(connection, stream);
        http_flush(stream);
    }
    AUTO_BUFFER sent = {0};
    for (bool goes_on = true; goes_on && protocol->produce(connection, &sent);) {
        struct text piece = text_cut(&input, '\f');
        buffer_truncate(&sent, 0);
        goes_on = protocol->receive(connection, piece) && piece.size;
    }
    connection_free(connection);
}

/* The first byte chooses the version of HTTP, and the side. */
void fuzz_http(struct text input)
{
    if (input.size)
        converse(text_from(input, 1), input.data[0] & 1 ? &http1_protocol : &http2_protocol,
                 input.data[0] & 2);
}

/* The URL of a forward proxy, and what that proxy answers. */
void fuzz_tunnel(struct text input)
{
    struct error error = {""};
    struct forward_proxy proxy = {0};
    if (!forward_proxy_parse(text_cut(&input, '\f'), &proxy, &error) ||
        proxy.kind == FORWARD_PROXY_HTTPS || proxy.kind == FORWARD_PROXY_NONE)
        return;
    static const struct address target = {"server", 443};
    struct tunnel *tunnel = tunnel_new(&proxy, NULL, &target);
    AUTO_BUFFER sent = {0};
    TEXT_EACH (piece, input, '\f') {
        struct text payload = NO_TEXT;
        tunnel_send(tunnel, TEXT("hello"), &sent);
        if (!tunnel_receive(tunnel, piece, &payload, &error)) {
            REQUIRE(*error.message);
            break;
        }
        REQUIRE(!payload.size || tunnel_is_open(tunnel));
    }
    tunnel_free(tunnel);
}
