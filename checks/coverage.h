/* Whether a run in which nothing failed has shown enough to be a pass. */
#pragma once

#include "checks/judge.h"

/* Why it has not, or NULL. The caller frees it. It goes by the judge's last poll. */
char *coverage_doubt(const struct judge *judge);
