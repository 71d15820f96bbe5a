/* What Kubernetes refuses in an expression whose types are right: a list of mixed types, or a
 * constant that is no valid duration, time, pattern or format. */
#pragma once

#include "cel/compiler/unit.h"

void check_literals(struct unit *unit, const struct node *root);
