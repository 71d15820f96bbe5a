#include "common/net/stream.h"

#include <assert.h>

const char *http_header(const struct http_message *message, const char *name)
{
    VECTOR_EACH (header, &message->headers)
        if (string_equal(header->name, name))
            return header->value;
    return "";
}

void http_add_header(struct http_message *message, const char *name, struct text value)
{
    struct http_header header = {string_lower(string_copy(name)), text_copy(value)};
    /* A line break in a value would start a header of its own. */
    for (char *byte = header.value; *byte; byte++)
        if (*byte == '\r' || *byte == '\n')
            *byte = ' ';
    VECTOR_PUSH(&message->headers, header);
}

void http_message_free(struct http_message *message)
{
    VECTOR_EACH (header, &message->headers) {
        free(header->name);
        free(header->value);
    }
    free(message->headers.items);
    free(message->method);
    free(message->target);
    buffer_free(&message->body);
    *message = (struct http_message){0};
}

void http_flush(struct http_stream *stream)
{
    if (stream->transport && stream->outgoing.has_head && !stream->is_aborted)
        stream->transport->flush(stream);
}

void http_begin_response(struct http_stream *stream, int status, const char *content_type)
{
    assert(!stream->head_sent);
    stream->outgoing.status = status;
    http_add_header(&stream->outgoing, "content-type", text_of(content_type));
    stream->outgoing.has_head = true;
}

void http_finish(struct http_stream *stream)
{
    stream->outgoing.is_complete = true;
    http_flush(stream);
}

void http_pause(struct http_stream *stream, bool is_paused)
{
    if (stream->transport)
        stream->transport->pause(stream, is_paused);
}

bool http_is_multiplexed(const struct http_stream *stream)
{
    return stream->is_multiplexed;
}

void http_disown(struct http_stream *stream)
{
    stream->on_input = NULL;
    stream->on_drain = NULL;
    stream->on_close = NULL;
    stream->owner = NULL;
}

void http_abort(struct http_stream *stream)
{
    http_disown(stream);
    if (stream->transport && !stream->is_aborted)
        stream->transport->abort(stream);
    stream->is_aborted = true;
}

void http_stream_close(struct http_stream *stream, const char *failure)
{
    if (stream->transport)
        stream->transport->remove(stream);
    if (stream->on_close)
        stream->on_close(stream->owner, failure);
    http_message_free(&stream->incoming);
    http_message_free(&stream->outgoing);
    free(stream);
}
