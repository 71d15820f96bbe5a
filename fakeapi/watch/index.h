/* Finds the watches that a change may concern, so that a write costs nothing for the others.
 *
 * A big cluster has thousands of watches, nearly all for one node, one name or one namespace. Those
 * that are bound to the same one are an audience, and so are all that are bound to none. */
#pragma once

#include "fakeapi/watch/watch.h"

/* The audience borrows the watch until it leaves. Leaving twice does no harm. */
void audience_join(struct watch *watch);
void audience_leave(struct watch *watch);

/* `visit` gets each watch that may select the object before or after the change, once. It may end
 * that watch, but no other. */
void audience_visit(const struct change *change,
                    void (*visit)(struct watch *watch, const struct change *change));
