/* Sums up all that the scheduler's checks read of an object. */
#pragma once

#include "fakeapi/store/object.h"

#define CLAIMS "persistentvolumeclaims"
#define VOLUMES "persistentvolumes"
/* What rules read besides pods and nodes. A scheduler may look these up only when it needs them. */
#define LOOKED_UP CLAIMS "," VOLUMES ",namespaces"

/* A `fingerprinter`. A pod that has finished gives 0. */
uint64_t scheduler_fingerprint(const struct object *object);

/* A member of a `struct check_set`. Most changes in a cluster are only heartbeats and reports. */
bool scheduler_is_heartbeat(const struct object *before, const struct object *after);
