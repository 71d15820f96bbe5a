/* Which pods the reference scheduler evicts for one that fits nowhere. */
#pragma once

#include "tools/reference/filters.h"

typedef VECTOR(struct text) victim_list;

/* Pods of one node, which lie in the cluster's maps; the caller frees the items. There are none if
 * no eviction helps, or if it is enough that pods are on their way out. `evicted` is a set of the
 * UIDs of those that may not look it yet. */
victim_list victims_choose(const struct cluster *cluster, struct text pod,
                           const struct map *evicted);
