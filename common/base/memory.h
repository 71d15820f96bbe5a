/* Allocation and scope helpers. A failed allocation aborts, so no caller checks for one. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define UNUSED __attribute__((unused))

/* Calls `release` with the variable's address when it leaves scope. */
#define SCOPED(release) __attribute__((cleanup(release)))
#define AUTO_FREE SCOPED(memory_release)

#define NEW(type) ((type *)memory_allocate(sizeof(type)))

/* The caller frees what these return. `memory_allocate` fills with zeros. */
__attribute__((returns_nonnull)) void *memory_allocate(size_t size);
__attribute__((returns_nonnull)) void *memory_resize(void *memory, size_t count, size_t size);
__attribute__((returns_nonnull)) void *memory_check(void *allocated);

static inline void memory_release(void *pointer_address)
{
    free(*(void **)pointer_address);
}

/* A growing array. All zeros is an empty one; free `items` to be done with it. */
#define VECTOR(type)                                                                               \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

#define VECTOR_PUSH(vector, ...)                                                                   \
    do {                                                                                           \
        if ((vector)->count == (vector)->capacity) {                                               \
            (vector)->capacity = (vector)->capacity ? 2 * (vector)->capacity : 4;                  \
            (vector)->items =                                                                      \
                memory_resize((vector)->items, (vector)->capacity, sizeof(*(vector)->items));      \
        }                                                                                          \
        (vector)->items[(vector)->count] = __VA_ARGS__;                                            \
        (vector)->count++;                                                                         \
    } while (0)

#define VECTOR_REMOVE(vector, index)                                                               \
    memmove((vector)->items + (index), (vector)->items + (index) + 1,                              \
            (--(vector)->count - (index)) * sizeof(*(vector)->items))

#define VECTOR_SORT(vector, compare)                                                               \
    do {                                                                                           \
        if ((vector)->count > 1)                                                                   \
            qsort((vector)->items, (vector)->count, sizeof(*(vector)->items), compare);            \
    } while (0)

/* As qsort, which takes longer to start than a few items take to sort. It is quick too if they are
 * in order already. Returns whether it may have moved any. */
static inline bool sort_short(void *items, size_t count, size_t size,
                              int (*compare)(const void *, const void *))
{
    enum { MOST_ITEMS = 24, LARGEST_ITEM = 32 };
    char *first = items;
    _Alignas(max_align_t) char held[LARGEST_ITEM];
    bool has_moved = false;
    for (size_t i = 1; i < count; i++) {
        char *at = first + i * size;
        if (compare(at - size, at) <= 0)
            continue;
        if (count > MOST_ITEMS || size > LARGEST_ITEM) {
            qsort(items, count, size, compare);
            return true;
        }
        memcpy(held, at, size);
        do {
            memcpy(at, at - size, size);
            at -= size;
        } while (at > first && compare(at - size, held) > 0);
        memcpy(at, held, size);
        has_moved = true;
    }
    return has_moved;
}

/* `item` points at each element in turn. The vector must not grow meanwhile. */
#define VECTOR_EACH(item, vector)                                                                  \
    for (__typeof__((vector)->items + 0) item = (vector)->items;                                   \
         item && item < (vector)->items + (vector)->count; item++)

#define ARRAY_EACH(item, array)                                                                    \
    for (__typeof__(&(array)[0]) item = (array); item < (array) + COUNT(array); item++)
