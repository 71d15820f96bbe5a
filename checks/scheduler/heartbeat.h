/* Most changes in a cluster are only heartbeats and reports, which leave a poll's findings as they
 * are. */
#pragma once

#include "fakeapi/store/object.h"

/* A member of a `struct check_set`. */
bool scheduler_is_heartbeat(const struct object *before, const struct object *after);
