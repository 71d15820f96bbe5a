/* What a skipper does when a process of the run starts a program or a connection. */
#pragma once

#include "common/net/tcp.h"
#include "replay/clock/gate.h"
#include "replay/clock/state.h"

/* Their context is the `struct skipper`. */
extern const struct gate_events skipper_gate_events;

/* Gives up if kubetape's own connection to a webhook leaves the run. */
void calls_judge_own(struct skipper *self, const struct address *address);
