/* The calls that are shorthand for other trees: `has`, `all`, `map` and so on. */
#pragma once

#include "cel/compiler/unit.h"

/* What the call stands for, which is itself if it is no macro. NULL after a complaint. */
struct node *macro_expand(struct unit *unit, struct node *node);
