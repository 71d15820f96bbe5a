/* Keeps collections of a real cluster in the store, so that checks and tapes have a truth to read.
 *
 * A version is the cluster's resourceVersion, which mirrored objects keep. A revision is the
 * store's. A pending write is a client's write on its way. The overlay holds each name whose object
 * a fault has replaced in the store, while the cluster still has the real one.
 *
 * 1. A current collection has every change up to its `position`.
 * 2. A client is told of nothing in a current collection before the store has it: relays wait.
 * 3. A change that a pending write may have made waits for its answer, and is then the client's.
 * 4. While a collection that was once current is not, no change is put down to anybody, and no
 *    deadline runs.
 * 5. The real object behind an overlay entry is never shown to the subject again.
 */
#pragma once

#include "fakeapi/proxy/mirrored.h"

/* `api` must have an upstream. All are borrowed. The mirror owns each `struct mirrored`. */
struct mirror *mirror_new(struct fakeapi *api, struct api_client *client,
                          const struct mirror_events *events, void *context);
void mirror_free(struct mirror *mirror);

/* Starts on the resource's collection; or tries again now, if that is lost. */
struct mirrored *mirror_follow(struct mirror *mirror, const struct resource *resource);

/* Lists it anew, as it seems to be behind. */
void mirrored_reload(struct mirrored *mirrored);

/* Follows it only until it is whole up to the mirror's goal. No write may be pending any more. */
void mirrored_finish(struct mirrored *mirrored);
