/* The rules about a pod's volume claims. */
#pragma once

#include "checks/scheduler/rule.h"

/* Whether no rule is about this volume of a pod. */
bool volume_is_plain(struct text volume);

/* The node must be one that each bound volume can be reached from. */
extern const struct rule volume_affinity_rule;

/* No other pod may be using a claim that is `ReadWriteOncePod`. */
extern const struct rule single_pod_claim_rule;

/* A scheduler has further reasons to refuse a volume, such as a limit on attachments. This rule
 * says yes where none can apply, and never says no. */
extern const struct rule volume_readiness_rule;
