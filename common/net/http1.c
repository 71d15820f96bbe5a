#include "common/net/http1.h"

#include <http_parser.h>
#include <strings.h>

struct http1 {
    http_parser parser;
    struct buffer target, name, value; /* http-parser gives these in pieces */
    bool has_value;
    struct buffer unread; /* requests that a client sent before it had its answer */
    struct buffer notice; /* a bare status line that precedes or replaces a response */
    bool is_chunked, is_last;
    bool is_switched; /* by a 101: from then on bytes just pass, both ways */
};

static struct http_stream *current(const struct connection *connection)
{
    return TAILQ_FIRST(&connection->streams);
}

static int on_message_begin(http_parser *parser)
{
    struct connection *connection = parser->data;
    if (connection_is_server(connection))
        connection_add_stream(connection, NEW(struct http_stream));
    return current(connection) ? 0 : -1;
}

static int on_url(http_parser *parser, const char *data, size_t size)
{
    struct http1 *http = ((struct connection *)parser->data)->state;
    buffer_append(&http->target, (struct text){data, size});
    return 0;
}

static void end_header(struct connection *connection)
{
    struct http1 *http = connection->state;
    if (!http->has_value)
        return;
    http_add_header(&current(connection)->incoming, buffer_string(&http->name),
                    text_trim(buffer_text(&http->value)));
    buffer_truncate(&http->name, 0);
    buffer_truncate(&http->value, 0);
    http->has_value = false;
}

static int on_header_field(http_parser *parser, const char *data, size_t size)
{
    struct connection *connection = parser->data;
    struct http1 *http = connection->state;
    end_header(connection);
    buffer_append(&http->name, (struct text){data, size});
    return 0;
}

static int on_header_value(http_parser *parser, const char *data, size_t size)
{
    struct http1 *http = ((struct connection *)parser->data)->state;
    buffer_append(&http->value, (struct text){data, size});
    http->has_value = true;
    return 0;
}

static int on_headers_complete(http_parser *parser)
{
    struct connection *connection = parser->data;
    struct http1 *http = connection->state;
    struct http_message *message = &current(connection)->incoming;
    end_header(connection);
    message->has_head = true;
    message->status = (int)parser->status_code;
    if (connection_is_server(connection)) {
        message->method = string_copy(http_method_str((enum http_method)parser->method));
        message->target = buffer_take(&http->target);
        if (strcasecmp(http_header(message, "expect"), "100-continue") == 0) {
            buffer_add(&http->notice, "HTTP/1.1 100 Continue\r\n\r\n");
            connection_wake(connection);
        }
    }
    /* HTTP/1.0 knows no chunks: closing ends its response. */
    http->is_last = !http_should_keep_alive(parser) || parser->upgrade || !parser->http_minor;
    enum { GO_ON, NO_BODY, NO_MORE_HTTP }; /* as http-parser wants them */
    struct http_message *sent = &current(connection)->outgoing;
    bool wants_no_body = string_equal(sent->method, "HEAD");
    http->is_switched = message->status == 101 && *http_header(sent, "upgrade");
    if (http->is_switched)
        sent->is_complete = false;
    connection_announce(current(connection));
    return http->is_switched ? NO_MORE_HTTP : wants_no_body ? NO_BODY : GO_ON;
}

static int on_body(http_parser *parser, const char *data, size_t size)
{
    struct http_stream *stream = current(parser->data);
    connection_add_body(stream, (struct text){data, size});
    connection_announce(stream);
    return 0;
}

static int on_message_complete(http_parser *parser)
{
    struct connection *connection = parser->data;
    struct http1 *http = connection->state;
    struct http_stream *stream = current(connection);
    if (http->is_switched)
        return 0;
    end_header(connection); /* a trailer */
    stream->incoming.is_complete = true;
    connection_announce(stream);
    if (connection_is_server(connection)) {
        http_parser_pause(parser, 1);
        return 0;
    }
    http_stream_close(stream, NULL);
    if (http->is_last)
        connection_wake(connection);
    return 0;
}

static void receive_switched(struct connection *connection, struct text bytes)
{
    struct http_stream *stream = current(connection);
    if (bytes.size && stream && stream->on_input) {
        buffer_append(&stream->incoming.body, bytes);
        stream->on_input(stream->owner);
    }
}

static bool receive(struct connection *connection, struct text bytes)
{
    static const http_parser_settings callbacks = {
        .on_message_begin = on_message_begin,
        .on_url = on_url,
        .on_header_field = on_header_field,
        .on_header_value = on_header_value,
        .on_headers_complete = on_headers_complete,
        .on_body = on_body,
        .on_message_complete = on_message_complete,
    };
    struct http1 *http = connection->state;
    size_t used = http->is_switched
                      ? 0
                      : http_parser_execute(&http->parser, &callbacks, bytes.data, bytes.size);
    if (http->is_switched) {
        receive_switched(connection, text_from(bytes, used));
        return true;
    }
    enum http_errno code = HTTP_PARSER_ERRNO(&http->parser);
    if (code == HPE_PAUSED)
        buffer_append(&http->unread, text_from(bytes, used));
    if (code == HPE_OK || (code == HPE_PAUSED && http->unread.size <= 2 * HTTP_LARGEST_REQUEST))
        return true;
    if (connection_is_server(connection) && code != HPE_PAUSED)
        buffer_printf(&http->notice, "HTTP/1.1 %s\r\nconnection: close\r\n\r\n",
                      code == HPE_HEADER_OVERFLOW ? "431 Request Header Fields Too Large"
                                                  : "400 Bad Request");
    return fail(&connection->failure, "the answer is not HTTP: %s", http_errno_description(code));
}

static void write_head(struct connection *connection, const struct http_message *message,
                       struct buffer *out)
{
    struct http1 *http = connection->state;
    if (message->method)
        buffer_printf(out, "%s %s HTTP/1.1\r\n", message->method, message->target);
    else
        buffer_printf(out, "HTTP/1.1 %d %s\r\n", message->status,
                      http_status_str((enum http_status)message->status));
    VECTOR_EACH (header, &message->headers)
        buffer_printf(out, "%s: %s\r\n", header->name, header->value);
    if (message->status == 101) {
        buffer_add(out, "\r\n");
        http->is_chunked = false;
        http->is_switched = true;
        receive_switched(connection, buffer_text(&http->unread));
        return;
    }
    http->is_chunked = !message->is_complete && http->parser.http_minor;
    if (message->is_complete)
        buffer_printf(out, "content-length: %zu\r\n", message->body.size);
    if (http->is_chunked)
        buffer_add(out, "transfer-encoding: chunked\r\n");
    buffer_add(out, http->is_last ? "connection: close\r\n\r\n" : "\r\n");
}

static void write_body(const struct http1 *http, struct http_stream *stream, struct buffer *out)
{
    struct buffer *body = &stream->outgoing.body;
    while (body->size && out->size < CONNECTION_TURN) {
        size_t size = MIN(body->size, CONNECTION_TURN - out->size);
        if (http->is_chunked)
            buffer_printf(out, "%zx\r\n", size);
        buffer_append(out, (struct text){body->data, size});
        if (http->is_chunked)
            buffer_add(out, "\r\n");
        buffer_consume(body, size);
        if (!body->size && !stream->outgoing.is_complete && stream->on_drain)
            stream->on_drain(stream->owner);
    }
}

static bool start_next_request(struct connection *connection)
{
    struct http1 *http = connection->state;
    AUTO_BUFFER unread = http->unread;
    http->unread = (struct buffer){0};
    http_parser_pause(&http->parser, 0);
    return !unread.size || receive(connection, buffer_text(&unread));
}

static bool produce(struct connection *connection, struct buffer *out)
{
    struct http1 *http = connection->state;
    struct http_stream *stream = current(connection);
    buffer_append(out, buffer_text(&http->notice));
    buffer_truncate(&http->notice, 0);
    if (!stream)
        return !http->is_last;
    if (!stream->outgoing.has_head || stream->is_aborted)
        return !stream->is_aborted;
    if (!stream->head_sent)
        write_head(connection, &stream->outgoing, out);
    stream->head_sent = true;
    bool wants_no_body = string_equal(stream->incoming.method, "HEAD");
    if (!wants_no_body)
        write_body(http, stream, out);
    bool is_done = wants_no_body || (stream->outgoing.is_complete && !stream->outgoing.body.size);
    if (!is_done || !connection_is_server(connection))
        return !(is_done && http->is_switched);
    if (http->is_chunked && !wants_no_body)
        buffer_add(out, "0\r\n\r\n");
    http_stream_close(stream, NULL);
    return !http->is_last && start_next_request(connection);
}

static void start(struct connection *connection)
{
    struct http1 *http = NEW(struct http1);
    connection->state = http;
    http_parser_init(&http->parser,
                     connection_is_server(connection) ? HTTP_REQUEST : HTTP_RESPONSE);
    http->parser.data = connection;
}

static void stop(struct connection *connection)
{
    struct http1 *http = connection->state;
    buffer_free(&http->target);
    buffer_free(&http->name);
    buffer_free(&http->value);
    buffer_free(&http->unread);
    buffer_free(&http->notice);
    free(http);
}

static bool has_room(const struct connection *connection)
{
    const struct http1 *http = connection->state;
    return !current(connection) && !http->is_last;
}

static void flush(struct http_stream *stream)
{
    connection_wake(stream->connection);
}

static void abort_stream(struct http_stream *stream)
{
    struct http1 *http = stream->connection->state;
    http->is_last = true;
    if (stream->connection->socket)
        socket_abort(stream->connection->socket);
}

const struct protocol http1_protocol = {
    .start = start,
    .stop = stop,
    .receive = receive,
    .produce = produce,
    .has_room = has_room,
    .flush = flush,
    .abort = abort_stream,
};
