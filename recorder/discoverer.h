/* Keeps the captures in step with what the server offers. It asks now and then, and soon after a
 * definition has changed; then less and less often, as discovery lags behind definitions. */
#pragma once

#include "recorder/probe.h"

/* Starts as zeros, apart from the first two. */
struct discoverer {
    struct session *session;
    struct probe *probe; /* is sent after each discovery */

    struct discovery_run *run;
    struct timer next;
    nanoseconds pause, asked_at, last_asked_at;
    bool is_hurried; /* the run was caused by a change */
    bool is_stale;   /* something has changed since the run began */
};

void discoverer_start(struct discoverer *discoverer);
void discoverer_free(struct discoverer *discoverer);

/* Asks the server again soon. */
void discoverer_hurry(struct discoverer *discoverer);

/* Whether a change is known of that may bring a resource, and has not been looked into yet. */
bool discoverer_is_behind(const struct discoverer *discoverer);
