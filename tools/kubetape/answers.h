/* Puts the answers of the control API into words. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/error.h"

/* `answer` is valid JSON, and `out` starts empty. Returns the exit code; unless that is 0 or 1,
 * `error` says why. */
typedef int explainer(struct text answer, struct buffer *out, struct error *error);

explainer explain_added, explain_faults, explain_removed, explain_cleared, explain_stepped;
explainer explain_clients, explain_requests, explain_checks, explain_replay;
explainer explain_snapshot, explain_snapshots, explain_reset;
