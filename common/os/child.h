/* A copy of this process that does one job, and a channel to it. This is the one place that forks.
 *
 * libuv starts other programs, but it cannot start a function, and a worker or a guardian needs
 * what its parent has parsed. A child must not use a loop that it has inherited. */
#pragma once

#include "common/base/error.h"

#include <sys/types.h>

/* The child calls `run` with its end of a socket pair, and exits when that returns. The parent gets
 * the other end in `*channel`, and the child's id; or 0 on failure. */
pid_t child_start(void (*run)(void *context, int channel), void *context, int *channel,
                  struct error *error);

/* Closes the channel and blocks until the child has exited. Gives its status as `waitpid` does. */
int child_wait(pid_t child, int channel);
