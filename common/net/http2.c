#include "common/net/http2.h"

#include <nghttp2/nghttp2.h>
#include <stdio.h>

enum {
    MOST_STREAMS = 10000,
    HEADER_OVERHEAD = 32, /* what RFC 9113 adds to the size of each */
    /* What a client assumes until the server's settings arrive: the least that RFC 9113 advises. */
    ASSUMED_STREAMS = 100,
    WINDOW = 4 * 1024 * 1024,
};

static struct http_stream *stream_of(nghttp2_session *session, int32_t id)
{
    return nghttp2_session_get_stream_user_data(session, id);
}

static int on_begin_headers(nghttp2_session *session, const nghttp2_frame *frame, void *connection)
{
    if (frame->hd.type == NGHTTP2_HEADERS && frame->headers.cat == NGHTTP2_HCAT_REQUEST) {
        struct http_stream *stream = NEW(struct http_stream);
        stream->id = frame->hd.stream_id;
        connection_add_stream(connection, stream);
        nghttp2_session_set_stream_user_data(session, stream->id, stream);
    }
    return 0;
}

static int on_header(nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name_data,
                     size_t name_size, const uint8_t *value_data, size_t value_size,
                     UNUSED uint8_t flags, void *connection)
{
    struct http_stream *stream = stream_of(session, frame->hd.stream_id);
    if (!stream)
        return 0;
    struct http_message *message = &stream->incoming;
    struct text name = {(const char *)name_data, name_size};
    struct text value = {(const char *)value_data, value_size};
    int64_t status;
    /* nghttp2 only announces the limit, and a byte of input can repeat a large header. */
    stream->head_size += name_size + value_size + HEADER_OVERHEAD;
    if (stream->head_size > HTTP_LARGEST_HEAD)
        return connection_is_server(connection) ? 0 : NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
    if (text_is(name, ":method"))
        string_replace(&message->method, text_copy(value));
    else if (text_is(name, ":path"))
        string_replace(&message->target, text_copy(value));
    else if (text_is(name, ":status") && text_to_integer(value, &status))
        message->status = (int)status;
    else
        http_add_header(message, text_is(name, ":authority") ? "host" : name.data, value);
    return 0;
}

static void resume(struct http_stream *stream)
{
    nghttp2_session *session = stream->connection->state;
    if (!stream->unconsumed)
        return;
    nghttp2_session_consume_stream(session, stream->id, stream->unconsumed);
    stream->unconsumed = 0;
    if (nghttp2_session_want_write(session))
        connection_wake(stream->connection);
}

/* A client keeps the window of a paused stream shut, but never that of the connection. */
static int on_data(nghttp2_session *session, UNUSED uint8_t flags, int32_t id, const uint8_t *data,
                   size_t size, void *connection)
{
    struct http_stream *stream = stream_of(session, id);
    if (stream)
        connection_add_body(stream, (struct text){(const char *)data, size});
    if (connection_is_server(connection))
        return 0;
    nghttp2_session_consume_connection(session, size);
    if (stream && stream->is_paused)
        stream->unconsumed += size;
    else
        nghttp2_session_consume_stream(session, id, size);
    return 0;
}

static int on_frame(nghttp2_session *session, const nghttp2_frame *frame, UNUSED void *connection)
{
    bool is_message = frame->hd.type == NGHTTP2_HEADERS || frame->hd.type == NGHTTP2_DATA;
    struct http_stream *stream = is_message ? stream_of(session, frame->hd.stream_id) : NULL;
    if (stream && stream->incoming.status / 100 != 1) {
        stream->incoming.has_head = true;
        stream->incoming.is_complete = frame->hd.flags & NGHTTP2_FLAG_END_STREAM;
        if (stream->head_size <= HTTP_LARGEST_HEAD) {
            connection_announce(stream);
        } else if (stream->incoming.is_complete) {
            http_begin_response(stream, 431, "text/plain");
            buffer_printf(&stream->outgoing.body, "a request's headers may have %d bytes\n",
                          HTTP_LARGEST_HEAD);
            http_finish(stream);
        }
    }
    return 0;
}

static int on_stream_close(nghttp2_session *session, int32_t id, UNUSED uint32_t code,
                           UNUSED void *connection)
{
    struct http_stream *stream = stream_of(session, id);
    if (stream)
        http_stream_close(stream, stream->incoming.is_complete ? NULL : "the stream was reset");
    return 0;
}

static ssize_t read_body(nghttp2_session *session, int32_t id, uint8_t *room, size_t room_size,
                         uint32_t *flags, UNUSED nghttp2_data_source *source,
                         UNUSED void *connection)
{
    struct http_stream *stream = stream_of(session, id);
    struct buffer *body = &stream->outgoing.body;
    size_t size = MIN(body->size, room_size);
    memcpy(room, buffer_string(body), size);
    buffer_consume(body, size);
    if (size && !body->size && !stream->outgoing.is_complete && stream->on_drain)
        stream->on_drain(stream->owner);
    if (!body->size && stream->outgoing.is_complete)
        *flags |= NGHTTP2_DATA_FLAG_EOF;
    else if (!size)
        return NGHTTP2_ERR_DEFERRED;
    return (ssize_t)size;
}

static nghttp2_nv field(const char *name, const char *value)
{
    return (nghttp2_nv){(uint8_t *)name, (uint8_t *)value, strlen(name), strlen(value), 0};
}

static void submit(nghttp2_session *session, struct http_stream *stream)
{
    const struct http_message *message = &stream->outgoing;
    AUTO_FREE nghttp2_nv *fields = memory_resize(NULL, message->headers.count + 5, sizeof *fields);
    size_t count = 0;
    char status[16], length[24];
    snprintf(status, sizeof status, "%d", message->status);
    snprintf(length, sizeof length, "%zu", message->body.size);
    if (message->method) {
        fields[count++] = field(":method", message->method);
        fields[count++] = field(":scheme", "https");
        fields[count++] = field(":authority", http_header(message, "host"));
        fields[count++] = field(":path", message->target);
    } else {
        fields[count++] = field(":status", status);
    }
    VECTOR_EACH (header, &message->headers)
        if (!string_equal(header->name, "host"))
            fields[count++] = field(header->name, header->value);
    if (message->is_complete)
        fields[count++] = field("content-length", length);
    nghttp2_data_provider provider = {.read_callback = read_body};
    bool has_body = (message->body.size || !message->is_complete) &&
                    !string_equal(stream->incoming.method, "HEAD");
    const nghttp2_data_provider *body = has_body ? &provider : NULL;
    if (message->method)
        stream->id = nghttp2_submit_request(session, NULL, fields, count, body, stream);
    else
        nghttp2_submit_response(session, stream->id, fields, count, body);
}

static void flush(struct http_stream *stream)
{
    nghttp2_session *session = stream->connection->state;
    if (stream->head_sent)
        nghttp2_session_resume_data(session, stream->id);
    else
        submit(session, stream);
    stream->head_sent = true;
    connection_wake(stream->connection);
}

static void abort_stream(struct http_stream *stream)
{
    uint32_t code =
        connection_is_server(stream->connection) ? NGHTTP2_INTERNAL_ERROR : NGHTTP2_CANCEL;
    nghttp2_submit_rst_stream(stream->connection->state, NGHTTP2_FLAG_NONE, stream->id, code);
    connection_wake(stream->connection);
}

static bool receive(struct connection *connection, struct text bytes)
{
    nghttp2_session *session = connection->state;
    if (!bytes.size)
        return true;
    ssize_t used = nghttp2_session_mem_recv(session, (const uint8_t *)bytes.data, bytes.size);
    if (nghttp2_session_want_write(session) || !nghttp2_session_want_read(session))
        connection_wake(connection);
    if (used >= 0)
        return true;
    return fail(&connection->failure, "HTTP/2: %s", nghttp2_strerror((int)used));
}

static bool produce(struct connection *connection, struct buffer *out)
{
    nghttp2_session *session = connection->state;
    const uint8_t *data;
    ssize_t size = 0;
    while (out->size < CONNECTION_TURN && (size = nghttp2_session_mem_send(session, &data)) > 0)
        buffer_append(out, (struct text){(const char *)data, (size_t)size});
    return size >= 0 && (nghttp2_session_want_read(session) || nghttp2_session_want_write(session));
}

static void start(struct connection *connection)
{
    nghttp2_session_callbacks *callbacks = NULL;
    nghttp2_option *options = NULL;
    nghttp2_session *session = NULL;
    nghttp2_session_callbacks_new(&callbacks);
    nghttp2_option_new(&options);
    nghttp2_session_callbacks_set_on_begin_headers_callback(memory_check(callbacks),
                                                            on_begin_headers);
    nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_stream_close);
    nghttp2_option_set_peer_max_concurrent_streams(memory_check(options), ASSUMED_STREAMS);
    nghttp2_option_set_no_closed_streams(options, 1);
    nghttp2_option_set_no_auto_window_update(options, !connection_is_server(connection));
    if (connection_is_server(connection))
        nghttp2_session_server_new2(&session, callbacks, connection, options);
    else
        nghttp2_session_client_new2(&session, callbacks, connection, options);
    nghttp2_session_callbacks_del(callbacks);
    nghttp2_option_del(options);
    connection->state = memory_check(session);

    nghttp2_settings_entry settings[] = {
        {NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, MOST_STREAMS},
        {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, WINDOW},
        {NGHTTP2_SETTINGS_MAX_HEADER_LIST_SIZE, HTTP_LARGEST_HEAD},
        {NGHTTP2_SETTINGS_ENABLE_PUSH, 0},
    };
    nghttp2_submit_settings(session, NGHTTP2_FLAG_NONE, settings, COUNT(settings));
    nghttp2_session_set_local_window_size(session, NGHTTP2_FLAG_NONE, 0, 4 * WINDOW);
    connection_wake(connection);
}

static void stop(struct connection *connection)
{
    nghttp2_session_del(connection->state);
}

void http2_ping(struct connection *connection)
{
    nghttp2_submit_ping(connection->state, NGHTTP2_FLAG_NONE, NULL);
    connection_wake(connection);
}

static bool has_room(const struct connection *connection)
{
    nghttp2_session *session = connection->state;
    uint32_t most =
        nghttp2_session_get_remote_settings(session, NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS);
    return nghttp2_session_check_request_allowed(session) && connection->stream_count < most;
}

const struct protocol http2_protocol = {
    .is_multiplexed = true,
    .start = start,
    .stop = stop,
    .receive = receive,
    .produce = produce,
    .has_room = has_room,
    .flush = flush,
    .abort = abort_stream,
    .resume = resume,
};
