/* A watch is a cursor into the store's history.
 *
 * 1. Every change of the collection up to `cursor` has been sent, or was not for this watch.
 * 2. `next` is the first change after that, or NULL when the watch has caught up. It may be used
 *    only while `next_revision` is after the collection's `compacted`; else the watch has expired.
 * 3. Events leave in the history's order. One that a fault holds back holds back all behind it.
 *    (Only the faults that are out of contract break this.)
 * 4. A bookmark never names a revision past the cursor.
 * 5. Events are rendered only while little is unsent, so a slow client costs no memory.
 */
#pragma once

#include "fakeapi/faults/faults.h"

struct pending_event {
    enum change_type type;
    struct object *object;
};

struct watch {
    struct request *request; /* owned */
    size_t initial_sent;     /* of the request's listing */
    bool is_listing;
    int64_t cursor, next_revision;
    const struct change *next;

    uint64_t event_count; /* that faults have been asked about */
    struct delivery delivery;
    bool has_delivery; /* for `next` */
    bool is_waiting;   /* because of a fault */
    VECTOR(struct pending_event) shuffled;
    nanoseconds progressed;

    struct timer wake, bookmark, timeout, unshuffle;
    LIST_ENTRY(watch) of_collection;
    TAILQ_ENTRY(watch) of_server;
};

/* Takes a request that `rest_watch` has accepted. */
void watch_start(struct request *request);

/* Tells the watches of a change's collection. */
void watches_offer(const struct change *change);

/* Makes every waiting watch look again, as a fault has ended. */
void watches_wake(struct fakeapi *api);

/* Ends those whose resource has lost its definition. */
void watches_end_unserved(struct collection *collection);

/* Both free the watch. The first tells its client to list again; the second breaks the stream. */
void watch_expire(struct watch *watch);
void watch_cut(struct watch *watch);

/* Whether a fault is holding an event back until further notice. */
bool watch_is_held(const struct watch *watch);

/* Whether its client has been sent all that there is. */
bool watch_is_caught_up(const struct watch *watch);

/* Whether a client that is reading would lose its place if the history moved on much further. */
bool watches_are_congested(const struct fakeapi *api);
