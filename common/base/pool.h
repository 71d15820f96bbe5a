/* Blocks of one size, of which some are kept for the next use. A write takes and frees hundreds in
 * a few microseconds, and malloc has only seven of a size at hand. Each is a block of malloc's,
 * which may also be resized or freed. */
#pragma once

#include "common/base/memory.h"

enum { POOL_ROOM = 1024 };

/* All zeros but for `size` is an empty one. It is meant to be static. */
struct pool {
    size_t size, count;
    void *blocks[POOL_ROOM];
};

static inline void *pool_take(struct pool *pool)
{
    return pool->count ? pool->blocks[--pool->count] : memory_resize(NULL, pool->size, 1);
}

static inline void pool_give(UNUSED struct pool *pool, void *block)
{
#ifndef SANITIZES /* so that a use after this is caught */
    if (pool->count < POOL_ROOM) {
        pool->blocks[pool->count++] = block;
        return;
    }
#endif
    free(block);
}
