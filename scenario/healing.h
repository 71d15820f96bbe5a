/* The `heal` step: lifts the faults, and probes whether the subject's view is right again.
 *
 * What it expects follows from the stored objects alone, and not from the steps before it. So it is
 * fair after any of them, which is what lets `explore` make steps up and leave them out. */
#pragma once

#include "scenario/steps.h"

/* What it fails as, when the subject does not come back. */
#define HEALING_CHECK "work-resumes"

enum step_result healing_run(struct step_context *steps, struct step *step);
