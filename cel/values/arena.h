/* Owns many small things, and releases them all at once. */
#pragma once

#include "common/base/buffer.h"

struct cel_owned {
    void *thing;
    void (*release)(void *thing);
};

/* All zeros is an empty arena. */
struct cel_arena {
    VECTOR(struct cel_owned) owned;
    size_t size; /* about how many bytes it holds */
};

/* Releases all that it holds, and leaves it empty. */
void cel_arena_free(struct cel_arena *arena);

/* Room for `count` things of `size` bytes, filled with zeros. */
void *cel_allocate(struct cel_arena *arena, size_t count, size_t size);
#define CEL_NEW(arena, type) ((type *)cel_allocate(arena, 1, sizeof(type)))

/* Takes `thing`, which `release` will be called with. */
void cel_adopt(struct cel_arena *arena, void *thing, void (*release)(void *thing));

/* Takes the contents of `buffer`, which have a NUL after them, and leaves it empty. */
struct text cel_keep(struct cel_arena *arena, struct buffer *buffer);

const char *cel_printf(struct cel_arena *arena, const char *format, ...) PRINTF(2, 3);
const char *cel_vprintf(struct cel_arena *arena, const char *format, va_list arguments)
    PRINTF(2, 0);
