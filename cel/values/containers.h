/* Lists and maps, whether an expression made them or they are read from JSON; and equality, by
 * which their members are found. */
#pragma once

#include "cel/values/value.h"

#define CEL_EMPTY_LIST CEL_VALUE(CEL_LIST, .items = NULL)

/* The elements of a list or a map, the characters of a string, or bytes. Else 1. */
size_t cel_size(struct cel_run *run, struct cel_value value);

/* `index` is less than the size. */
struct cel_value cel_list_get(struct cel_run *run, struct cel_value list, size_t index);

/* Makes `*list`, which is not read from JSON, one longer. Copies of it stay as they were. */
void cel_list_push(struct cel_run *run, struct cel_value *list, struct cel_value element);

/* Keeps longer lists from sharing its elements, so that it may outlast their runs. */
void cel_list_seal(struct cel_value list);

/* `a + b`. A set gains only what it lacks, and a keyed list merges by key. */
struct cel_value cel_list_join(struct cel_run *run, struct cel_value a, struct cel_value b);

/* A bool, or an error. */
struct cel_value cel_list_contains(struct cel_run *run, struct cel_value list,
                                   struct cel_value wanted);

struct cel_value cel_map_new(struct cel_run *run);

/* Only for a map that is still being built. Returns whether the key is new. */
bool cel_map_put(struct cel_run *run, struct cel_value map, struct cel_value key,
                 struct cel_value value);

bool cel_map_find(struct cel_run *run, struct cel_value map, struct cel_value key,
                  struct cel_value *found);

/* Goes through a map, or a list with its indices for keys. */
struct cel_cursor {
    struct cel_value container, key, value;
    size_t index;
    size_t position; /* among the members of JSON */
};
bool cel_next(struct cel_run *run, struct cel_cursor *cursor);

#define CEL_EACH(cursor, run, of)                                                                  \
    for (struct cel_cursor cursor = {.container = (of)}; cel_next(run, &cursor);)

/* A bool, or the error that either holds. */
struct cel_value cel_equal(struct cel_run *run, struct cel_value a, struct cel_value b);
