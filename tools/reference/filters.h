/* Where the reference scheduler may put a pod. Objects are JSON.
 *
 * It is a second reading of the API beside that of checks/scheduler, with which it shares no rule,
 * so that each tests the other. It looks at every pod each time, which suits small clusters. */
#pragma once

#include "common/base/map.h"
#include "common/kube/pod.h"
#include "tools/reference/scheduler_bugs.h"

/* It borrows its members. The maps of objects are by key. */
struct cluster {
    const struct subject *subject;
    const struct map *nodes;
    const struct map *pods; /* by node, to maps from UID to the pod */
    const struct map *claims, *volumes, *namespaces;
    const struct map *absent; /* a set of the UIDs of pods to leave out; or NULL */
};

/* The CPU that the node would have left, or a negative amount if the pod cannot go there. */
quantity filters_room_after(const struct cluster *cluster, struct text pod, struct text node);
