/* For checks of what must happen in the end: how long each object has been found wanting.
 *
 * A patrol names every suspect between `suspects_begin` and `suspects_end`. One that is not named
 * starts from nothing if it is named again. */
#pragma once

#include "common/map.h"
#include "common/times.h"

struct suspects {
    struct map since, before; /* by UID, to times */
};

static inline void suspects_begin(struct suspects *suspects)
{
    suspects->before = suspects->since;
    suspects->since = (struct map){0};
}

/* Returns since when. */
static inline nanoseconds suspects_name(struct suspects *suspects, struct text uid, nanoseconds now)
{
    nanoseconds *since = map_remove(&suspects->before, uid);
    if (!since)
        *(since = NEW(nanoseconds)) = now;
    free(map_put(&suspects->since, uid, since));
    return *since;
}

/* Returns whether there are any. */
static inline bool suspects_end(struct suspects *suspects)
{
    map_clear(&suspects->before, free);
    return suspects->since.count;
}

static inline void suspects_clear(struct suspects *suspects)
{
    map_clear(&suspects->since, free);
}
