/* Hears what the mirror misses. */
#pragma once

#include "common/base/times.h"
#include "fakeapi/schema/catalog.h"

/* Times are wall times, and arguments are valid during the call. */
struct proxy_listener {
    /* It may lack changes since `from`. Any that a list finds follow. */
    void (*on_gap)(void *context, const struct resource *resource, nanoseconds from,
                   const char *reason);
    /* That list has ended. */
    void (*on_whole)(void *context, const struct resource *resource, nanoseconds until);
    /* With a collection or the whole cluster. `message` is NULL when the problem is over. */
    void (*on_problem)(void *context, const char *title, const char *message);
    /* The run is over. The changes that follow had happened by now. */
    void (*on_finish)(void *context);
};
