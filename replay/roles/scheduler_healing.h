/* How `heal` probes a scheduler: each node is filled to the brim, and must then refuse the least
 * bit more. */
#pragma once

#include "replay/engine/role.h"

extern healing_phase *const scheduler_healing[];
