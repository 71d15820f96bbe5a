/* The addresses and node ports that Services have, as words such as "10.96.0.7" and "30080". */
#pragma once

#include "fakeapi/store/store.h"

/* Adds `change` to the counter that `counts` has for each of them. `service` may be NULL. */
void service_claims_count(struct map *counts, const struct object *service, int change);

/* Brings `counts` from `*revision` up to date, at the cost of the changes since. */
void service_claims_update(struct map *counts, int64_t *revision,
                           const struct collection *services);
