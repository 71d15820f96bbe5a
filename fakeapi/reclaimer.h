/* Frees the resources and the collections of definitions that have been deleted, so that a server
 * on which they come and go does not grow.
 *
 * Checks, a player and a proxy keep resources and collections without holding them. A server that
 * has one of those must have no reclaimer. */
#pragma once

#include "fakeapi/fakeapi.h"

/* `snapshots` has all of the server's, by any key. Both are borrowed. */
struct reclaimer *reclaimer_new(struct fakeapi *api, const struct map *snapshots);

/* NULL is allowed. */
void reclaimer_free(struct reclaimer *self);
