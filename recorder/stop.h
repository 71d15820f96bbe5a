/* Ends a recording. Events from before the stop may still be on their way, so it probes for the
 * store's revision, and then lets each stream go on until it is known to be whole. */
#pragma once

#include "common/kube/drain.h"
#include "recorder/discoverer.h"

/* Starts as zeros, apart from the first three. */
struct stop {
    struct session *session;
    struct probe *probe;
    const struct discoverer *discoverer;

    struct timer next;
    struct drain drain;
};

/* Ends the loop after this long, once the streams are whole up to then. */
void stop_after(struct stop *stop, nanoseconds delay);

/* The stop's probe is over. */
void stop_drain(struct stop *stop);

/* Marks what each stream lacks, closes the tape, and tells how that went. */
void stop_close_tape(struct stop *stop);

void stop_free(struct stop *stop);
