/* What a skipper does when a process of the run starts a program or a connection. */
#pragma once

#include "replay/clock/gate.h"

/* Their context is the `struct skipper`. */
extern const struct gate_events skipper_gate_events;
