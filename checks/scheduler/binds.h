/* The checks that judge one bind. */
#pragma once

#include "checks/judge.h"

extern const struct check no_overcommit_check, no_bind_to_deleted_node_check;
