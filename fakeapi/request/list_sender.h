/* Writes a list as the client reads it, so that one which is not read costs a pointer for each
 * object.
 */
#pragma once

#include "common/net/stream.h"
#include "fakeapi/codec/render.h"

/* Fills and finishes a response that has begun. It takes the objects, and owns the stream. */
void list_sender_start(struct http_stream *stream, const struct view *view, struct text metadata,
                       object_list *objects);
