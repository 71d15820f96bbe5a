/* A collector can learn that an owner has gone before the mirror does, from a list that lacks it,
 * and each collection is mirrored at its own pace. So before a deletion leaves that the store would
 * show to be wrong, the cluster is asked whether those owners are really there. */
#pragma once

#include "fakeapi/proxy/relay.h"

/* Calls `next` once the store is up to date on the owners of the object that the request names, or
 * with LOOKUP_FAILED if the cluster would not tell. */
void owner_lookup_start(struct relay *relay, void (*next)(struct relay *relay));
