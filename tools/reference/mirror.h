/* A local copy of one collection, which tells of each change, also of those that a new list
 * reveals. */
#pragma once

#include "common/base/map.h"
#include "common/kube/reflector.h"

struct mirror {
    /* The owner sets these. `before` or `after` is absent if the object is new or gone. Each
     * argument is valid only during the call. */
    void (*on_change)(void *context, const char *key, struct text before, struct text after);
    void (*on_listed)(void *context); /* or has failed to; may be NULL */
    void *context;
    bool misses_deletions; /* a bug: a new list only adds and updates */

    struct reflector *reflector;
    struct map objects; /* JSON strings, by key */
    struct map listed;
    bool has_listed, has_failed;
};

/* It runs until the process ends, and must not move. */
void mirror_start(struct mirror *mirror, struct api_client *client, const char *path);

/* Absent if there is none. It is valid until the object changes. */
static inline struct text mirror_get(const struct mirror *mirror, const char *key)
{
    return text_of(map_get(&mirror->objects, text_of(key)));
}
