/* What a tape tells of one pod, from its first event to its last. A time is NEVER if the tape does
 * not reach it. */
#pragma once

#include "common/base/times.h"

struct node_life;

/* Who ended a pod. */
enum ender {
    ENDING_OWN,        /* it finished, or its owner deleted it; or nobody has */
    ENDING_PREEMPTION, /* a scheduler */
    ENDING_NODE,       /* its node was drained, tainted or lost, or its kubelet gave it up */
};

struct pod_end {
    nanoseconds finished; /* its phase became Succeeded or Failed */
    nanoseconds deleted;  /* it became terminating, or went without that */
    nanoseconds gone;
    bool has_failed;
};
#define NO_END ((struct pod_end){NEVER, NEVER, NEVER, false})

static inline nanoseconds pod_end_start(struct pod_end end)
{
    return MIN(end.finished, end.deleted);
}

struct life {
    size_t index; /* in the order of arrival */
    char *key, *uid;
    struct life *predecessor, *successor; /* the pods of that name before and after it, or NULL */
    const char *scheduler;
    struct node_life *node; /* NULL if it was never bound */
    int64_t priority;
    nanoseconds arrived, bound;
    struct pod_end end;
    nanoseconds namespace_end; /* when its namespace was deleted */
    int64_t end_revision;      /* of the event in which its end began, or 0 */

    /* Its events; and how many of them came before the first sign of its end. */
    size_t events, lived_events;

    enum ender ending;
    const char *preemptor; /* what the tape calls the scheduler that preempted it, or NULL */
    char *why_waiting;     /* what was last said of that, or NULL */

    bool has_waited; /* it had no node when the tape first showed it */
    bool has_controller;
    bool is_replica;      /* its controller keeps it running for as long as it wants it */
    bool stays_with_node; /* see `pod_stays_with_node` */
    bool was_in_the_way;  /* it was deleted just as a higher pod was nominated to its node */
};
