/* Finds the watches that a change may concern, so that a write costs nothing for the others.
 *
 * A big cluster has thousands of watches, nearly all for one node, one name or one namespace. Those
 * that are confined to the same one share a bucket, and so do all that are confined to none. */
#pragma once

#include "fakeapi/request/request.h"

/* A watch's place in its collection's index. All zeros is outside it. */
struct watch_index_entry {
    struct watch *watch;
    struct watch_bucket *bucket;
    LIST_ENTRY(watch_index_entry) link;
};

/* Files the watch that `request` opened. The index borrows both it and `entry`. */
void watch_index_add(struct watch_index_entry *entry, struct watch *watch,
                     const struct request *request);

/* Does nothing to an entry that is outside the index. */
void watch_index_remove(struct watch_index_entry *entry);

/* `visit` gets each watch that may select the object before or after the change, once. It may end
 * that watch, but no other. */
void watch_index_visit(const struct change *change,
                       void (*visit)(struct watch *watch, const struct change *change));
