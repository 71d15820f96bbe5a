/* The state of a replay to a scheduler, which the files of this folder share.
 *
 * 1. The tape is read twice. The first reading gives each pod's recorded life.
 * 2. A pod is *managed* if its course here may differ from that: the subject is to place it, the
 *    recorded scheduler preempted it, or the subject has deleted it. Others are played as they are.
 * 3. A managed pod's events are played up to the first sign of its recorded end. Its end comes from
 *    a timer on the run's clock instead.
 * 4. A name belongs to one pod at a time. A successor is held until the name is free.
 * 5. A *bystander* runs from the tape's start to its end, as most pods of a big cluster do. Nothing
 *    is kept of it, until someone other than the tape changes it. It is then one of the strangers.
 */
#pragma once

#include "replay/player/player.h"
#include "replay/withholding/claims.h"
#include "tape/lives/lives.h"

enum pod_stage {
    STAGE_TO_COME,
    STAGE_HELD,
    STAGE_LIVE,
    STAGE_ENDING,
    STAGE_GONE,
};

/* A pod in this run. Times are on the run's clock, and NEVER until they have come. */
struct played_pod {
    struct withholding *withholding;
    const struct life *life; /* a blank one for a stranger */
    struct pod_name *name;
    enum pod_stage stage;
    bool is_withheld, is_managed;
    size_t events; /* of its life, that the tape has reached */

    char *pending_status; /* the last from before the recording bound it */
    char *held;           /* its newest event, in STAGE_HELD */
    claim_list claims;

    nanoseconds arrived, bound;
    struct pod_end end; /* as planned */
    enum ender ending;
    const char *disruption; /* the reason for its condition DisruptionTarget, or NULL */
    struct timer timer;
};

struct pod_name {
    const char *key;
    struct played_pod *recorded; /* whose events the tape is giving; NULL before the first */
    struct played_pod *live;     /* that is in the store, or NULL */
};

struct withholding {
    struct fakeapi *api;
    struct collection *collection; /* of pods */
    struct player *player;
    const char *scheduler_name;
    const char *taken_over; /* comma-separated, or NULL */
    bool has_no_subject;
    struct lives lives;
    struct played_pod **pods;              /* by their lives' index; NULL for a bystander */
    VECTOR(struct played_pod *) strangers; /* a client's pods, and former bystanders */
    struct map names;                      /* by key, to a struct pod_name */
    struct claims *claims;
    /* The pod has gone, and its name is free. */
    void (*on_gone)(struct played_pod *pod);
};

/* Whether the subject stands in for the scheduler of that name. */
static inline bool withholding_replaces(const struct withholding *self, struct text scheduler)
{
    return text_is(scheduler, self->scheduler_name) || text_in_list(scheduler, self->taken_over);
}
