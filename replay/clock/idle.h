/* Looks at a run's processes and connections, to tell whether all of it only waits. */
#pragma once

#include "replay/clock/state.h"

bool skipper_finds_idle(struct skipper *self);
