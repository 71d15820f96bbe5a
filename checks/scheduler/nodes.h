/* What follows from one node and one pod alone. A `node` is JSON, a `spec` is the pod's, and the
 * server is the release 1.`minor`. */
#pragma once

#include "checks/scheduler/ternary.h"
#include "common/json/scan.h"

#define REQUIRED "requiredDuringSchedulingIgnoredDuringExecution"

/* Whether its conditions let it take any pod. If not, some schedulers refuse it for that alone, and
 * others go by its taints. */
bool node_is_healthy(struct text node);

enum fit node_cordon_allows(struct text spec, struct text node);

/* With FIT_NO, `*taint` becomes one that is not tolerated. */
enum fit node_taints_allow(struct text spec, struct text node, struct text *taint);

/* With FIT_NO, `*key` becomes that of a label that the node lacks, or has another value for. */
enum fit node_selector_allows(struct text spec, struct text node, struct text *key);

/* `required` is a NodeSelector, of a pod or of a volume. An absent one allows every node. */
enum fit node_affinity_allows(struct text required, struct text node, int minor);

/* Whether any scheduler can parse the `matchExpressions` of a selector or of a term. An apiserver
 * accepts some that it cannot. */
bool expressions_are_readable(struct text holder);

/* Whether some scheduler cannot make sense of this NodeSelectorTerm. */
bool node_affinity_is_unreadable(struct text term, int minor);

/* What a node must have, for finding it fast: a label, or with an absent key its name. */
struct pin {
    struct text key, value; /* with their escapes left in */
};

/* One that the pod asks for, which lies inside it. Its value is absent if there is none. */
struct pin node_pin_of(struct text spec);
