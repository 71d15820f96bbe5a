/* How `heal` probes a collector: each owner gets a new dependent, which must stay; then the owners
 * go, and all their dependents must follow. */
#pragma once

#include "replay/engine/role.h"

extern healing_phase *const gc_healing[];
