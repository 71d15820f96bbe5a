/* A stand-in's ties to the test that has started it. */
#pragma once

#include "common/net/loop.h"

#include <sys/types.h>

/* envtest throws a server's output away, and then says only that it did not start. So if standard
 * error leads to /dev/null, this makes it the parent's. */
void parent_share_errors(void);

struct parent_watch {
    struct loop *loop;
    pid_t parent;
    struct timer timer;
};

/* Stops the loop once the parent has gone, as a test that panics does without stopping its servers.
 * `self` must not move until it is stopped. */
void parent_watch_start(struct parent_watch *self, struct loop *loop);
void parent_watch_stop(struct parent_watch *self);
