/* Reads what a real apiserver sends, in JSON or protobuf, packed or not. Any of it may be damaged.
 */
#pragma once

#include "fakeapi/request/request.h"

enum wire_format { FORMAT_UNKNOWN, FORMAT_JSON, FORMAT_PROTOBUF };

/* FORMAT_UNKNOWN also for a Content-Encoding that we cannot undo. */
enum wire_format wire_format_of(const struct http_message *response);

/* Undoes a response's Content-Encoding piece by piece. NULL, for none, just copies. */
struct decompressor;
struct decompressor *decompressor_new(const struct http_message *response);
void decompressor_free(struct decompressor *decompressor);

/* Appends to `out`. Fails on damage, and once `out` holds more than `most` bytes. */
bool decompressor_add(struct decompressor *decompressor, struct text bytes, struct buffer *out,
                      size_t most);

/* Each text lies inside the bytes that it was cut from. */
struct wire_event {
    struct text frame; /* all of it */
    struct text type, object;
};

/* Cuts the first event off a watch's body. False if that has not wholly arrived. */
bool wire_take_event(enum wire_format format, struct text *rest, struct wire_event *event);

/* How much of a protobuf body is wanted. JSON comes whole. */
enum wire_depth { DEPTH_METADATA, DEPTH_WHOLE };

/* The JSON of an object, a list or a Status that answers `request`; absent if it is none. It lies
 * inside `bytes` or `scratch`. */
struct text wire_read(const struct request *request, enum wire_format format, struct text bytes,
                      enum wire_depth depth, struct buffer *scratch);

/* A new object of the request's collection, with revision 0, from an object, an item of a list or a
 * row of a Table; NULL if it has no metadata. */
struct object *wire_object(const struct request *request, struct text json, enum wire_depth depth);

/* The items of a list, or the rows of a Table. */
struct text wire_items(struct text json);

/* The resourceVersion in an object's or a list's metadata; 0 unless it is a number. */
int64_t wire_version(struct text metadata);
