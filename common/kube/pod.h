/* What a pod asks of a node. Objects are JSON. */
#pragma once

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

/* The effective requests: the larger of what runs for good (containers and sidecars) and of each
 * step of initialisation, or the pod's own figure where it has one; plus overhead, and one "pods".
 * The caller frees the list. */
amounts pod_requests(struct text pod);

/* `status.allocatable`, or `status.capacity` for a node that has none. */
struct text node_allocatable(struct text node);

/* Whether it has succeeded or failed, and so holds nothing. */
bool pod_is_finished(struct text pod);

/* "default-scheduler" if it names none. */
struct text pod_scheduler(struct text pod);

/* Whether a node's taint leaves the pod free to be placed there. */
bool pod_tolerates(struct text pod, struct text taint);
