#include "common/base/memory.h"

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
    size_t total;
    if (__builtin_mul_overflow(count ? count : 1, size, &total))
        return memory_check(NULL);
    return memory_check(memory ? realloc(memory, total) : malloc(total));
}
