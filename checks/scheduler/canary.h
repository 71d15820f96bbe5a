/* A scheduler's canary is a tiny pod that selects a fresh label on a tiny node of its own. Its bind
 * proves that the scheduler has followed both unbound pods and nodes up to there. */
#pragma once

#include "checks/canary.h"

extern const struct canary_kind pod_canary;
