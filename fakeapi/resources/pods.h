/* What is special about pods: their defaults, and what the server adds to them. */
#pragma once

#include "fakeapi/resources/rule.h"

rule_complete pod_complete;
rule_prepare pod_prepare;
int64_t pod_grace_period(const struct object *pod, int64_t asked);

/* "BestEffort", "Burstable" or "Guaranteed", by the pod's spec. */
const char *pod_qos_class(const struct request *request, tree *pod);

/* The paths of the containers that a pod has from the start. */
extern const char *const lasting_containers[2];

/* Adds or replaces a condition. Its time of transition stays if its status does. */
void pod_set_condition(tree *pod, const char *now, tree *taken);
