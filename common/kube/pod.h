/* What a pod asks of a node. Objects are JSON. */
#pragma once

#include "common/base/times.h"
#include "common/json/scan.h"
#include "common/kube/quantity.h"

/* An amount of each of some resources. Names are borrowed from the JSON that they came from. */
struct amount {
    struct text name;
    quantity value;
};
typedef VECTOR(struct amount) amounts;

static inline void amounts_free(amounts *list)
{
    free(list->items);
    *list = (amounts){0};
}
#define AUTO_AMOUNTS SCOPED(amounts_free) amounts

/* 0 if it is not there. */
quantity amounts_get(const amounts *list, struct text name);
void amounts_add(amounts *list, struct text name, quantity value);

/* What a pod surely takes: the larger of what runs for good (containers and sidecars) and of each
 * step of initialisation, or the pod's own figure where it has one; plus overhead, and one "pods".
 * A container that is being resized takes the larger of its two sizes, unless the kubelet has
 * refused the new one. The caller frees the list. */
amounts pod_requests(struct text pod);

/* The same, without what a scheduler of the release 1.`minor` does not count. */
amounts pod_requests_in(struct text pod, int minor);

/* The most that a correct scheduler may set aside for it: the largest size that the pod names,
 * refused or not, with each container's figures rounded up. The caller frees the list. */
amounts pod_requests_at_most(struct text pod);

/* To the unit in which schedulers count that resource: a millicore, or else one. */
quantity resource_round_up(struct text name, quantity amount);

/* Whether only a node can provide it. Any other resource may be an extender's or a driver's. */
bool resource_is_standard(struct text name);

/* `status.allocatable`, or `status.capacity` for a node that has none. */
struct text node_allocatable(struct text node);

/* Whether it has succeeded or failed, and so holds nothing. */
bool pod_is_finished(struct text pod);

/* "default-scheduler" if it names none. */
struct text pod_scheduler(struct text pod);

/* Whether a node's taint leaves the pod free to be placed there. */
bool pod_tolerates(struct text pod, struct text taint);

/* For how long a pod may stay under a NoExecute taint: 0, or many years if it has no limit. */
nanoseconds pod_tolerance(struct text pod, struct text taint);

/* How long it is given to stop: by its deletion, or else by its spec. */
nanoseconds pod_grace(struct text pod);

/* Whether it is a DaemonSet's or a kubelet's own, which a drain leaves where it is. */
bool pod_stays_with_node(struct text pod);
