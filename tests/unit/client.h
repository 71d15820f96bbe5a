/* Asks a fake apiserver with no socket between. */
#pragma once

#include "fakeapi/fakeapi.h"

/* The caller may add headers and a body, gives it to `fakeapi_serve`, and ends it with
 * `http_stream_close`. */
static inline struct http_stream *client_prepare(const struct fakeapi *api, struct text method,
                                                 struct text target)
{
    struct http_stream *stream = NEW(struct http_stream);
    stream->incoming = (struct http_message){.method = text_copy(method),
                                             .target = text_copy(target),
                                             .has_head = true,
                                             .is_complete = true};
    AUTO_FREE char *bearer = string_format("Bearer %s", fakeapi_token(api, AUTHOR_CLIENT));
    http_add_header(&stream->incoming, "authorization", text_of(bearer));
    return stream;
}

/* Moves what has been sent so far to `out`, and lets the server send more. */
static inline void client_read(struct http_stream *stream, struct buffer *out)
{
    struct http_message *answer = &stream->outgoing;
    if (!answer->body.size)
        return;
    buffer_append(out, buffer_text(&answer->body));
    buffer_truncate(&answer->body, 0);
    if (!answer->is_complete && stream->on_drain)
        stream->on_drain(stream->owner);
}
