/* alive: the subject must not exit. */
#pragma once

#include "checks/judge.h"

extern const struct check alive_check;

/* The subject has exited, as `how` says in words. That fails the check unless faults kept it from
 * renewing its lease, after which exiting is right; then, or if the check is off, this is false. */
bool alive_judge_exit(struct judge *judge, struct ending ending, const char *how);
