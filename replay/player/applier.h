/* Puts recorded events into the store.
 *
 * An object goes in as it was recorded. Once someone else has changed it, each recorded change is
 * applied on top instead, so that what the subject or a fault did stays done. */
#pragma once

#include "replay/player/play.h"

struct applier;

/* `withholder` may be NULL. Both must outlive it. */
struct applier *applier_new(struct fakeapi *api, struct withholder *withholder);
void applier_free(struct applier *applier);

/* `play` comes without its `json` and `current`. */
void applier_play(struct applier *applier, struct play play, struct text recorded);

/* Drops what is kept of an object that has gone, and of which no more events will be played. */
void applier_forget(struct applier *applier, const struct collection *collection, const char *key);
