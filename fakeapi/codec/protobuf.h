/* Kubernetes' protobuf encoding, to and from JSON, driven by the type tables. */
#pragma once

#include "common/json/write.h"
#include "fakeapi/schema/schema.h"

#define PROTOBUF_TYPE "application/vnd.kubernetes.protobuf"
#define PROTOBUF_MAGIC TEXT("k8s\0")

enum wire_type { WIRE_VARINT = 0, WIRE_FIXED64 = 1, WIRE_BYTES = 2, WIRE_FIXED32 = 5 };

/* Appends a whole body as a JSON object, with its `kind` and `apiVersion` and with every zero value
 * that the sender wrote. Numbers that the type lacks are skipped. Unless `left_out` is NULL, it
 * gains those that hold anything but zeros, as in "spec.#45". */
bool protobuf_decode(const struct type *type, struct text body, struct buffer *out,
                     string_list *left_out, struct error *error);

/* Appends the fields of a JSON object, and returns whether that was all of them. What the type
 * lacks, or has as another kind of value, is skipped. Unless `left_out` is NULL, it gains the path
 * of each. */
bool protobuf_write_fields(struct buffer *out, const struct type *type, struct text object,
                           string_list *left_out);

/* A nested message: open it, append its fields, and close it with what opening returned. */
size_t protobuf_open(struct buffer *out, int number);
void protobuf_close(struct buffer *out, size_t start);

/* Closes one of which so many `more` bytes are still to come. */
void protobuf_close_before(struct buffer *out, size_t start, size_t more);

/* What `protobuf_write_bytes` would append. */
size_t protobuf_size_of_bytes(int number, size_t size);

/* Opens the envelope of a whole body, for the object's fields to follow. */
size_t protobuf_open_body(struct buffer *out, const char *api_version, const char *kind);

void protobuf_write_bytes(struct buffer *out, int number, struct text bytes);

/* Takes the tag and the length of a field of bytes off `rest`, whose bytes need not all be there.
 * False, with `rest` as it was, if it starts with no such head. */
bool protobuf_take_head(struct text *rest, int *number, size_t *size);

/* The last field of bytes with that number; absent if there is none before any damage. */
struct text protobuf_read_bytes(struct text message, int number);
