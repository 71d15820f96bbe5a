/* A collector's canary is a ConfigMap whose owner does not exist. */
#pragma once

#include "checks/canary.h"

extern const struct canary_kind orphan_canary;
