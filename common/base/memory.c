#include "common/base/memory.h"

#include <stdio.h>
#include <string.h>

void *memory_check(void *allocated)
{
    if (!allocated) {
        fputs("kubetape: out of memory\n", stderr);
        abort();
    }
    return allocated;
}

/* The `calloc` of glibc 2.36 passes over the small blocks that were freed last, which are still in
 * the processor's cache. A compiler would make `malloc` and `memset` a `calloc` again. */
void *memory_allocate(size_t size)
{
    enum { LARGEST_CACHED = 1024 };
    if (size > LARGEST_CACHED)
        return memory_check(calloc(1, size));
    void *memory = memory_check(malloc(size ? size : 1));
    explicit_bzero(memory, size);
    return memory;
}

void *memory_resize(void *memory, size_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count ? count : 1, size, &total))
        return memory_check(NULL);
    return memory_check(memory ? realloc(memory, total) : malloc(total));
}
