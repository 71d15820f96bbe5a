/* What the subject has been shown, by lists and watches. Checks blame it for nothing else.
 *
 * The last thing shown wins, even if it is older, as a cache works that way. An object that a list
 * could have held and did not is gone. Where two watches disagree about one revision, the object
 * has moved from one selector to the other, and is there.
 *
 * A subject also answers for what it chose not to watch. So an object that none of its selectors
 * takes can count as shown, from the moment of each change: it is then "hidden". */
#pragma once

#include "fakeapi/fakeapi.h"

struct seen_version {
    /* The last that was shown with this fingerprint, which spares keeping two copies of a cluster;
     * or with the fingerprint 0, the first. NULL if it was shown to be gone. */
    struct object *object;
    nanoseconds time; /* when the first was shown */
    int64_t revision; /* of the first */
    uint64_t fingerprint;
    /* It was in one of the lists that the subject started with. Those it must take in whole before
     * it decides anything, while events and later lists reach it one by one. */
    bool is_initial;
};

/* One name. It holds a reference to each of its objects. */
struct seen_object {
    VECTOR(struct seen_version) history; /* a version for each change of fingerprint; never empty */
    struct object *latest;               /* NULL if it is gone */
    int64_t revision, listed_at;
    bool is_hidden;
};

/* Sums up what matters about an object. 0 stands for "gone, or as good as gone". */
typedef uint64_t fingerprinter(const struct object *object);

struct subject_view {
    struct fakeapi *api;
    const char *collections; /* comma-separated; NULL for all */
    fingerprinter *fingerprint;
    bool counts_hidden;
    /* Hears that the last version of an object, whose fingerprint is not 0, is about to be replaced
     * or forgotten. It may be NULL. */
    void (*on_outdated)(void *context, const struct seen_object *known);
    void *context;
    struct map by_collection;
};

/* Set all members but the map first; they are borrowed. It must not move until it is stopped. */
void view_start(struct subject_view *view);
void view_stop(struct subject_view *view);

/* The subject has restarted. */
void view_forget(struct subject_view *view);

/* NULL if the subject has never been shown that name, or has long known it to be gone. It is valid
 * until the subject is next shown something, or restarts. */
const struct seen_object *view_of(const struct subject_view *view, const char *collection,
                                  const char *key);

/* Whether the subject has been sent a list or an event of the collection, or has asked to watch it.
 */
bool view_follows(const struct subject_view *view, const char *collection);

/* Whether a watch that the subject has asked for takes the object. */
bool view_watches(const struct subject_view *view, const struct object *object);

static inline const struct seen_version *seen_object_last(const struct seen_object *known)
{
    return &known->history.items[known->history.count - 1];
}

/* The version that the subject had at that time, or else the first that it was shown. */
const struct seen_version *seen_object_at(const struct seen_object *known, nanoseconds time);

/* The first version of the object that the subject now has under that name. */
const struct seen_version *seen_object_first(const struct seen_object *known);

static inline nanoseconds seen_object_first_shown(const struct seen_object *known)
{
    return seen_object_first(known)->time;
}

/* Whether, in what matters, the subject has been shown the object as it is. `truth` may be NULL. */
bool view_matches(const struct subject_view *view, const struct seen_object *known,
                  const struct object *truth);

/* By key, to seen objects. It is never NULL, and is valid as `view_of` is. */
const struct map *view_names(const struct subject_view *view, const char *collection);

typedef VECTOR(const struct seen_object *) seen_list;

/* Adds those that do not match the store. The others cost nothing. */
void view_list_stale(const struct subject_view *view, const char *collection, seen_list *stale);

/* Whether it follows the collection, and none of what it has been shown there is stale. */
bool view_is_current(const struct subject_view *view, const char *collection);
