/* Turns the runs of the search that failed into findings. One that a finding explains is only
 * counted. Any other waits its turn, is shrunk, and is saved. */
#pragma once

#include "explore/executor.h"
#include "explore/planner.h"
#include "explore/progress.h"
#include "explore/shrinker.h"

/* Set the first six members, and it borrows what they point to. */
struct triage {
    struct executor *executor;
    struct planner *planner;
    struct findings *findings;
    struct progress_log *progress;
    struct error *error;   /* set with `has_write_error` */
    int64_t most_findings; /* 0 for no limit */

    VECTOR(struct failed_run *) queue;
    const struct shrinker *shrinker; /* that is at work, or NULL */
    int64_t confirmed;
    bool has_write_error;
};

/* The queue must be empty. */
void triage_free(struct triage *self);

/* Copies what it needs of a run that failed. `number` counts from 1 across all shards. */
void triage_add(struct triage *self, int64_t number, const struct plan *plan,
                const struct verdict *verdict);

/* Deals with the most urgent run of the queue, which must have one. The search goes on meanwhile,
 * and may add more. */
void triage_next(struct triage *self);

/* For while a shrinker is at work. A slow failure takes minutes to shrink, so this deals with those
 * that show at once in between. */
void triage_quick_failures(struct triage *self);

bool triage_has_enough(const struct triage *self);
