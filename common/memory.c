#include "common/memory.h"

#include <stdio.h>

void *memory_check(void *allocated)
{
    if (!allocated) {
        fputs("kubetape: out of memory\n", stderr);
        abort();
    }
    return allocated;
}

void *memory_allocate(size_t size)
{
    return memory_check(calloc(1, size ? size : 1));
}

void *memory_resize(void *memory, size_t count, size_t size)
{
    return memory_check(reallocarray(memory, count ? count : 1, size));
}
