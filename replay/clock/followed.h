/* One command, whose processes a skipper follows. */
#pragma once

#include <sys/types.h>

struct skipper;

/* `skipper_expect` gives NULL if there is no need. Otherwise the command's process passes `*socket`
 * to `gate_install`, and `followed_start` then closes our copy. From then on kubetape may wait for
 * the command only in the loop or in the two functions below, since the command waits for kubetape.
 */
struct followed *skipper_expect(struct skipper *self, int *socket);
void followed_start(struct followed *followed, pid_t guardian, int socket);

/* Returns once the descriptor is readable. */
void followed_await(struct followed *followed, int descriptor);

/* The same for a command that has been told to end, or for -1 and one that could not start. It
 * frees `followed`. */
void followed_end(struct followed *followed, int descriptor);
