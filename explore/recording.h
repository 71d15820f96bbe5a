/* A tape as a plan, so that it is run, faulted and shrunk as any other.
 *
 * The role's own decisions are withheld, as in a replay. Time is not kept: where the recording was
 * quiet for long enough that the subject would have caught up, the plan has a `sync`. */
#pragma once

#include "checks/judge.h"
#include "explore/plan.h"
#include "replay/player/player.h"

struct recording_options {
    const char *tape;
    struct player_options player; /* only the span is heeded */
    bool only_orphans;
    const char *taken_over;
    string_list faults; /* each becomes a step, where its at= falls on the tape */
};

/* Adds to `plan`, whose role must have a workload, and which the caller frees even after a failure.
 * Objects that the server would not create are left out, and `warning` then says so. */
bool recording_read(const struct recording_options *options, const struct judge_options *judge,
                    struct plan *plan, struct error *warning, struct error *error);
