/* What is special about pods: their defaults, their first status, and what may change. */
#pragma once

#include "fakeapi/resources/rule.h"

rule_complete pod_complete;
rule_prepare pod_prepare;
rule_check pod_check;
int64_t pod_grace_period(const struct object *pod, int64_t asked);

/* Adds or replaces a condition. Its time of transition stays if its status does. */
void pod_set_condition(tree *pod, const char *now, tree *taken);
