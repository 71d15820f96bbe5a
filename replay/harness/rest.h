/* Tells when a cluster has come to rest, for a subject that no canary can ask.
 *
 * It has if nothing has stirred for a while. A heartbeat must not prevent that, so an object that
 * has been written again and again, for longer than `goes-quiet` needs to tell whether that is a
 * loop, counts no more. */
#pragma once

#include "fakeapi/fakeapi.h"

struct rest {
    struct fakeapi *api;
    nanoseconds last_stir;
    struct map rewritten; /* by UID, since the wait began */
    struct map written;   /* the same, to when the subject last wrote it, in vain or not */
    struct map restless;  /* a set of UIDs */
    struct map listed;    /* a set of collections, since the wait began */
};

/* It observes `api`, and must not move until it is stopped. Zeros can be stopped too. */
void rest_start(struct rest *rest, struct fakeapi *api);
void rest_stop(struct rest *rest);

void rest_begin_wait(struct rest *rest);
