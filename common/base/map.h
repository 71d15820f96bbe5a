/* An ordered map from strings to pointers. It copies keys and does not own values. */
#pragma once

#include "common/base/text.h"

/* All zeros is an empty map. */
struct map {
    struct map_node *root;
    size_t count;
    struct map_index *index; /* only in a large one */
};

/* Valid until its key is removed. */
struct map_entry {
    struct text key; /* NUL-terminated */
    void *value;
};

/* Calls `release`, unless it is NULL, with each value. */
void map_clear(struct map *map, void (*release)(void *value));

void *map_get(const struct map *map, struct text key);

enum { KEY_BATCH = 16 };
struct key_batch {
    struct text keys[KEY_BATCH];
    size_t count;
};

/* `map_get` for each key. In a map that the processor's cache cannot hold, the waits for memory
 * overlap. It also begins to fetch what the values point to. */
void map_get_batch(const struct map *map, const struct key_batch *batch, void *values[]);

/* Finds the entry, or adds one whose value is NULL. */
struct map_entry *map_slot(struct map *map, struct text key);

/* The number under that key, which starts at 0. Such a map is cleared with `free`. */
int64_t *map_counter(struct map *map, struct text key);

/* Both return the value that was there, or NULL. */
void *map_put(struct map *map, struct text key, void *value);
void *map_remove(struct map *map, struct text key);

/* The first entry whose key is not before `key`, and the one after an entry; NULL at the end. */
struct map_entry *map_seek(const struct map *map, struct text key);
struct map_entry *map_next(struct map_entry *entry);

/* The body may remove `entry`, and no other. */
#define MAP_EACH(entry, map)                                                                       \
    for (struct map_entry *entry = map_seek(map, NO_TEXT), *entry##_next;                          \
         entry && (entry##_next = map_next(entry), true); entry = entry##_next)

/* Those whose keys start with the string `prefix`. The body may remove none. */
#define MAP_EACH_UNDER(entry, map, prefix)                                                         \
    for (struct map_entry *entry = map_seek(map, text_of(prefix));                                 \
         entry && text_starts(entry->key, prefix); entry = map_next(entry))
