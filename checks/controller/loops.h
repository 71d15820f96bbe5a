/* `goes-quiet`: the subject does not write for ever while nothing else happens.
 *
 * A heartbeat and a loop look alike. But a loop feeds on the events of its own writes, so the check
 * holds those back for a moment: a timer goes on writing, and a loop stops. */
#pragma once

#include "checks/judge.h"

extern const struct check goes_quiet_check;
