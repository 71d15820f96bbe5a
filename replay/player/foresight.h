/* Tells the server which names the tape is about to change.
 *
 * In a big cluster, each look-up of an event's name waits for memory several times over. Those of a
 * batch of events can wait together. Nothing but speed depends on this. */
#pragma once

#include "fakeapi/fakeapi.h"
#include "tape/timeline.h"

/* All zeros has foreseen nothing. */
struct foresight {
    VECTOR(uint64_t) reached; /* by stream, the arrival of the last event that was foreseen */
    struct buffer keys;
};

/* The timeline's current event is about to be played into `collection`. */
void foresee(struct foresight *self, struct fakeapi *api, const struct collection *collection,
             const struct timeline *timeline);
void foresight_free(struct foresight *self);
