/* A growing run of bytes, cheap to append to and to consume from the front. */
#pragma once

#include "common/base/text.h"

#include <assert.h>
#include <stdarg.h>

/* All zeros is an empty buffer. Once written to, `data` has a NUL after its last byte. */
struct buffer {
    char *data;
    size_t size;
    size_t capacity; /* counted from `data` */
    size_t consumed; /* bytes of the allocation before `data` */
};

#define AUTO_BUFFER SCOPED(buffer_free) struct buffer

void buffer_free(struct buffer *buffer);

/* The slow part of `buffer_reserve`. */
void buffer_make_room(struct buffer *buffer, size_t needed);

/* Returns room for `size` more bytes. `buffer_commit` then counts those that were written. */
static inline char *buffer_reserve(struct buffer *buffer, size_t size)
{
    size_t needed = buffer->size + size + 1;
    if (needed > buffer->capacity || !buffer->data)
        buffer_make_room(buffer, needed);
    return buffer->data + buffer->size;
}

static inline void buffer_commit(struct buffer *buffer, size_t size)
{
    buffer->size += size;
    buffer->data[buffer->size] = '\0';
}

static inline void buffer_put(struct buffer *buffer, char byte)
{
    *buffer_reserve(buffer, 1) = byte;
    buffer_commit(buffer, 1);
}

/* What is appended must not lie inside the buffer. */
static inline void buffer_append(struct buffer *buffer, struct text text)
{
    assert(!text.size || (uintptr_t)text.data - (uintptr_t)buffer->data >= buffer->size);
    char *room = buffer_reserve(buffer, text.size);
    if (text.size)
        memcpy(room, text.data, text.size);
    buffer_commit(buffer, text.size);
}

static inline void buffer_add(struct buffer *buffer, const char *string)
{
    buffer_append(buffer, text_of(string));
}

void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF(2, 3);
void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments) PRINTF(2, 0);

/* Adds `separator` unless the buffer is empty. */
void buffer_separate(struct buffer *buffer, const char *separator);

/* Replaces `size` bytes at `offset` with `text`. */
void buffer_splice(struct buffer *buffer, size_t offset, size_t size, struct text text);
void buffer_truncate(struct buffer *buffer, size_t size);
void buffer_consume(struct buffer *buffer, size_t size);

/* Hands the contents over as a string that the caller frees, and leaves the buffer empty. */
char *buffer_take(struct buffer *buffer);

static inline const char *buffer_string(const struct buffer *buffer)
{
    return buffer->data ? buffer->data : "";
}

static inline struct text buffer_text(const struct buffer *buffer)
{
    return (struct text){buffer_string(buffer), buffer->size};
}
