/* A watch is a cursor into the store's history.
 *
 * 1. Every change of the collection up to `cursor` has been sent, or was not for this watch.
 * 2. `next` is the first change after that, or NULL when no later one is for it. It may be used
 *    only while `next_revision` is after the collection's `compacted`; else the watch has expired.
 * 3. Events leave in the history's order. One that a fault holds back holds back all behind it.
 *    (Only the faults that are out of contract break this.)
 * 4. A bookmark never names a revision past the cursor.
 * 5. Events are rendered only while little is unsent, so a slow client costs no memory.
 *
 * A watch of the proxy has another feed, and no `next`. Faults treat both sorts alike.
 */
#pragma once

#include "fakeapi/watch/delivery.h"
#include "fakeapi/watch/index.h"

/* No more is rendered while this many bytes are unsent. */
enum { WATCH_UNSENT = 64 * 1024 };

/* An event as a client gets it. A watch copies what it must keep of one. */
struct watch_event {
    enum change_type type;
    struct object *object; /* what observers are told of; with a frame it may be NULL */
    struct text frame;     /* the bytes to send; absent to render the object */
};

/* What has happened and has not been sent. */
struct watch_lag {
    size_t events;
    nanoseconds since;
};

/* Where a watch's events come from. */
struct watch_feed {
    void (*pump)(void *watch); /* sends what can be sent; it may end the watch */
    struct watch_lag (*lag)(const struct watch *watch);
};

struct watch {
    struct request *request; /* owned */
    const struct watch_feed *feed;
    size_t initial_sent; /* of the request's listing */
    bool is_listing;
    int64_t cursor, next_revision;
    uint64_t next_bytes; /* its `bytes_before` */
    const struct change *next;

    uint64_t event_count; /* that faults have been asked about */
    uint64_t sent;
    struct delivery delivery;
    bool has_delivery;                   /* for `next` */
    bool is_waiting;                     /* because of a fault */
    VECTOR(struct watch_event) shuffled; /* it owns their objects and frames */
    nanoseconds progressed;
    uint64_t input_to_skip; /* of what a WebSocket's client is sending */

    struct timer wake, bookmark, timeout, unshuffle;
    struct watch_index_entry index_entry;
    bool is_blocked; /* whether it is in that list */
    LIST_ENTRY(watch) of_collection, of_blocked;
    TAILQ_ENTRY(watch) of_server;
};

/* Takes a request that `rest_watch` has accepted. */
void watch_start(struct request *request);

/* For another feed. Takes a request whose response has begun, as a stream or as a WebSocket.
 * NULL if a fault has cut it. */
struct watch *watch_open(struct request *request, const struct watch_feed *feed);

/* Puts `event`, which shows `change`, through the faults. If this returns false a fault is holding
 * it back, and the feed offers it again when it is next pumped. */
bool watch_pass(struct watch *watch, const struct change *change, struct watch_event event);

/* Sends one event, given as the bytes that a plain stream would carry. No fault sees it. */
void watch_send_frame(struct watch *watch, struct text frame);

/* How the watch that `request` opened sees a change, if at all. The caller releases the object. */
bool watch_event_for(const struct request *request, const struct change *change,
                     struct watch_event *event);

/* Sends some of the request's listing, then the bookmark that ends it. */
void watch_continue_listing(struct watch *watch);

/* Sends what a shuffle has gathered. `context` is the watch. */
void watch_unshuffle(void *context);

/* Tells the watches of a change's collection. */
void watches_offer(const struct change *change);

/* The collection has lost a change, which a watch may have been waiting to send. */
void watches_notice_loss(struct collection *collection);

/* Makes every waiting watch look again, as a fault has ended. */
void watches_wake(struct fakeapi *api);

/* Ends those whose resource has lost its definition, or has gained or lost a conversion webhook. */
void watches_end_unserved(struct collection *collection);

/* Ends its response, and frees it. */
void watch_finish(struct watch *watch);

/* Tells its client to list again, and frees it. */
void watch_expire(struct watch *watch);

/* Breaks its stream, and frees it. */
void watch_cut(struct watch *watch);

/* Whether a fault is holding an event back until further notice. */
bool watch_is_held(const struct watch *watch);

/* Whether its client has been sent all that there is. */
bool watch_is_caught_up(const struct watch *watch);

static inline struct watch_lag watch_lag(const struct watch *watch)
{
    return watch->feed->lag(watch);
}
