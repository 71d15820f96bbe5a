/* Turns an expression into a tree. */
#pragma once

#include "cel/compiler/unit.h"

/* NULL after a complaint. It stops at the first mistake. */
struct node *parse_expression(struct unit *unit);
