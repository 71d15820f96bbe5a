/* Feeds a watch from an upstream one. Events wait here, in order, until the faults let them go. */
#pragma once

#include "fakeapi/proxy/relay.h"

/* Takes the request, and passes on its answer as watch events. */
void feed_start(struct relay *relay);
void feed_free(struct feed *feed);

/* Queues a change that only the store knows of for the subject's watches. */
void feeds_offer(void *proxy, struct mirrored *mirrored, const struct change *change);
