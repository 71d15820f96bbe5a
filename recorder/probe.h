/* A probe lists one object of one resource, to read the main store's revision.
 *
 * A list whose revision is not between those of a probe before it and a probe after it came from
 * another store: an aggregated API, or events kept in an etcd of their own. And a probe that reads
 * less than its own stream has seen shows that the store was restored from a backup, after which a
 * watch would wait in silence for a revision that is far off.
 *
 * Each probe is also a checkpoint for the streams that share the store. */
#pragma once

#include "recorder/capture.h"

/* Starts as zeros, apart from the first three. */
struct probe {
    struct session *session;
    void (*on_done)(void *context); /* no probe is under way any more */
    void *context;

    struct api_call *call; /* NULL unless one is under way */
    struct capture *target;
    struct timer next;
    nanoseconds sent_at;
    unsigned rounds;
    int64_t expected;
    int64_t newest_list; /* of those that were found to share the store */
    bool is_wanted;      /* once more, after this one */
};

void probe_send(struct probe *probe);

/* From now on it probes by itself, to give the streams their checkpoints. */
void probe_repeat(struct probe *probe);

void probe_free(struct probe *probe);
