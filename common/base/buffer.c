#include "common/base/buffer.h"

#include <assert.h>
#include <stdio.h>

void buffer_free(struct buffer *buffer)
{
    if (buffer->data)
        free(buffer->data - buffer->consumed);
    *buffer = (struct buffer){0};
}

static void move_to_front(struct buffer *buffer)
{
    if (!buffer->consumed)
        return;
    /* NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): what has consumed has data */
    buffer->data = memmove(buffer->data - buffer->consumed, buffer->data, buffer->size + 1);
    buffer->capacity += buffer->consumed;
    buffer->consumed = 0;
}

void buffer_make_room(struct buffer *buffer, size_t needed)
{
    move_to_front(buffer);
    /* Half stays free, so that moving and growing cost a constant for each byte. */
    if (needed + buffer->size > buffer->capacity || !buffer->data) {
        buffer->capacity = MAX(needed + buffer->size, 64);
        buffer->data = memory_resize(buffer->data, buffer->capacity, 1);
        buffer->data[buffer->size] = '\0';
    }
}

void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments)
{
    enum { GUESS = 128 };
    va_list again;
    va_copy(again, arguments);
    int size = vsnprintf(buffer_reserve(buffer, GUESS), GUESS + 1, format, arguments);
    if (size > GUESS)
        vsnprintf(buffer_reserve(buffer, (size_t)size), (size_t)size + 1, format, again);
    va_end(again);
    buffer_commit(buffer, (size_t)MAX(size, 0));
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(buffer, format, arguments);
    va_end(arguments);
}

void buffer_separate(struct buffer *buffer, const char *separator)
{
    if (buffer->size)
        buffer_add(buffer, separator);
}

void buffer_splice(struct buffer *buffer, size_t offset, size_t size, struct text text)
{
    assert(offset <= buffer->size && size <= buffer->size - offset);
    buffer_reserve(buffer, text.size);
    char *at = buffer->data + offset;
    memmove(at + text.size, at + size, buffer->size - offset - size + 1);
    if (text.size)
        memcpy(at, text.data, text.size);
    buffer->size = buffer->size - size + text.size;
}

void buffer_truncate(struct buffer *buffer, size_t size)
{
    if (size < buffer->size) {
        buffer->size = size;
        buffer->data[size] = '\0';
    }
}

void buffer_consume(struct buffer *buffer, size_t size)
{
    assert(size <= buffer->size);
    if (!size)
        return;
    buffer->data += size;
    buffer->size -= size;
    buffer->capacity -= size;
    buffer->consumed += size;
    if (!buffer->size)
        move_to_front(buffer);
}

char *buffer_take(struct buffer *buffer)
{
    buffer_reserve(buffer, 0);
    move_to_front(buffer);
    char *string = memory_resize(buffer->data, buffer->size + 1, 1);
    *buffer = (struct buffer){0};
    return string;
}
