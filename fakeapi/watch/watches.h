/* What the rest of a run can know of the open watches. */
#pragma once

#include "fakeapi/request/request.h"

/* Valid until the server next does anything. */
struct watch_status {
    const struct request *request; /* that opened it */
    uint64_t sent;                 /* events */
    size_t behind;                 /* events that have happened and have not been sent */
    nanoseconds lag;               /* the age of the oldest of those, or 0 */
    bool is_held;                  /* by a fault, until further notice */
};
typedef VECTOR(struct watch_status) watch_status_list;

/* Oldest first. The caller frees the list's `items`. */
watch_status_list watches_describe(const struct fakeapi *api);

/* Whether `author` has a watch of the collection that has sent its first objects. */
bool watches_follow(const struct collection *collection, enum author author);

/* Whether a fault is holding an event back, until further notice, from a watch of `author`'s on one
 * of the comma-separated `collections`, or on any for NULL. */
bool watches_are_held(const struct fakeapi *api, enum author author, const char *collections);

/* Whether each watch of `author`'s has been sent all that there is. */
bool watches_are_caught_up(const struct fakeapi *api, enum author author);

/* Whether a client that is reading would lose its place if the history moved on much further. */
bool watches_are_congested(const struct fakeapi *api);

/* Of the changes from after `revision` up to now that a watch has yet to be sent, it gets only each
 * object's last. Of one that has come and gone in that time, it gets none. */
void watches_merge_since(struct fakeapi *api, int64_t revision);
