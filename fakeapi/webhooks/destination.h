/* Where a webhook is called, if at all. The two rules of safety are kept here:
 *
 * 1. A webhook from a tape, or from a dump of a cluster, is never called unless the user has mapped
 * it.
 * 2. None is called off loopback unless the user has named that host. */
#pragma once

#include "fakeapi/webhooks/registry.h"

/* Whether the user has turned it off, or has not mapped it although it is recorded. */
bool destination_is_off(struct fakeapi *api, const struct webhook *webhook);

/* Says, for one that is off, how to have it called. The caller frees it. */
char *destination_explain_off(struct fakeapi *api, const struct webhook *webhook);

/* Tells the user, once, of a recorded webhook that a write has passed by. */
void destination_note_passed(struct fakeapi *api, const struct webhook *webhook);

/* For one that is not off. `destination` starts as zeros; free it even after a failure. */
bool destination_find(struct fakeapi *api, const struct webhook *webhook,
                      struct webhook_destination *destination, struct error *error);
void destination_free(struct webhook_destination *destination);
