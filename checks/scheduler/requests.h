/* The checks that judge a bind as it arrives: whether that pod and that node can be bound at all.
 */
#pragma once

#include "checks/judge.h"

extern const struct check no_bind_to_deleted_node_check, respects_gates_check;
