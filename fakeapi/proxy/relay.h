/* One request on its way through the proxy.  */
#pragma once

#include "fakeapi/proxy/pending_writes.h"
#include "fakeapi/proxy/state.h"
#include "fakeapi/proxy/wire.h"

/* The most bytes that are kept for a watch which is held, or whose client is slow. */
enum { RELAY_BACKLOG = 64 * 1024 * 1024 };

/* One side is not read while this much waits for the other. */
enum { RELAY_UNSENT = 1024 * 1024 };

enum owner_lookup { LOOKUP_NOT_BEGUN, LOOKUP_BEGUN, LOOKUP_FAILED };

struct relay {
    struct proxy *proxy;
    struct request *request;
    bool is_understood;      /* well enough for the store to answer it */
    struct api_call *lookup; /* a request of our own that it is waiting for */

    /* What happens next: when `wake` fires, the mirror moves, or the upstream stream does. */
    void (*step)(struct relay *relay);
    struct timer wake;
    nanoseconds waiting_since; /* negative unless it is in `waiting` */
    LIST_ENTRY(relay) link;

    struct http_stream *stream;   /* upstream; NULL before it leaves and once it has closed */
    struct http_message response; /* as much as has come, and is not passed on yet */
    bool has_ended;
    char *failure;     /* why it ended early, or NULL */
    bool is_answering; /* `response` is the request's answer */

    enum owner_lookup owner_lookup;
    void (*after_lookup)(struct relay *relay);
    struct map owners; /* by UID, the version that each has in the cluster; NEVER if it is gone */
    int64_t *asked;    /* the one of those that `lookup` is for */

    struct pending_write write;
    int64_t sent_revision; /* the store's revision then */
    int64_t newest;        /* the highest version of an object in the answer */
    int64_t version;       /* of the list that is made from the store */
    bool lists_locally;    /* a watch whose first objects come from the store */
    struct feed *feed;

    /* See listing.h. */
    bool is_large_list;
    struct list_reader *reader;
    size_t identified; /* objects of the listing */
    size_t piece;      /* bytes of `response` that have been read, and wait for the mirror */
};

/* Becomes the request's `relay`. */
struct relay *relay_new(struct request *request);

/* Ends all that it has under way. Its feed must have been freed. */
void relay_free(struct relay *relay);

static inline struct mirrored *relay_mirrored(const struct relay *relay)
{
    return mirror_find(relay->proxy->mirror, relay->request->collection);
}

/* Whether to go on. Unless `is_there` or the mirror is of no use, it is not, and `step` is called
 * again when the mirror has moved. */
bool relay_await_in(struct relay *relay, struct mirrored *mirrored, bool is_there);

static inline bool relay_await(struct relay *relay, bool is_there)
{
    return relay_await_in(relay, relay_mirrored(relay), is_there);
}

/* Stops reading the upstream answer, or goes on. */
void relay_pause(struct relay *relay, bool is_paused);

/* Whether it is a bind or a deletion of the subject's, of which checks should hear. */
bool relay_is_judged(const struct relay *relay);
