/* Which webhook configurations, definitions and policies are copies of a real cluster's. Those name
 * that cluster's servers and users, so the fake does not act on them as it does on manifests. */
#pragma once

#include "fakeapi/request/state.h"

/* It must hear of each change to the store. */
void recorded_note_change(struct fakeapi *api, const struct change *change);

/* It stays so when a client edits the object, and when a snapshot brings it back. */
bool recorded_has(const struct fakeapi *api, const struct object *object);
