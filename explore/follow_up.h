/* Two more questions about a finding whose runs have skipped time: whether it also shows on real
 * time, and whether the subject gets over it if it is given long enough. */
#pragma once

#include "explore/experiment.h"
#include "explore/findings.h"

/* `plan` is the finding's, and `deadline` that of the checks. It sets what the finding says of both
 * questions. One that passes on real time, and never fails there, becomes unconfirmed. */
void follow_up(struct experiment_runner runner, const struct plan *plan, nanoseconds deadline,
               struct finding *finding);
