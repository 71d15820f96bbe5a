#include "cel/values/arena.h"

#include <assert.h>

void cel_arena_free(struct cel_arena *arena)
{
    VECTOR_EACH (owned, &arena->owned)
        owned->release(owned->thing);
    free(arena->owned.items);
    *arena = (struct cel_arena){0};
}

void cel_adopt(struct cel_arena *arena, void *thing, void (*release)(void *thing))
{
    VECTOR_PUSH(&arena->owned, (struct cel_owned){thing, release});
    arena->size += 2 * sizeof(struct cel_owned);
}

void *cel_allocate(struct cel_arena *arena, size_t count, size_t size)
{
    assert(count <= SIZE_MAX / size);
    void *memory = memory_allocate(MAX(count * size, 1));
    cel_adopt(arena, memory, free);
    arena->size += count * size;
    return memory;
}

struct text cel_keep(struct cel_arena *arena, struct buffer *buffer)
{
    size_t size = buffer->size;
    arena->size += buffer->capacity;
    char *string = buffer_take(buffer);
    cel_adopt(arena, string, free);
    return (struct text){string, size};
}

const char *cel_vprintf(struct cel_arena *arena, const char *format, va_list arguments)
{
    struct buffer text = {0};
    buffer_vprintf(&text, format, arguments);
    return cel_keep(arena, &text).data;
}

const char *cel_printf(struct cel_arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *string = cel_vprintf(arena, format, arguments);
    va_end(arguments);
    return string;
}
