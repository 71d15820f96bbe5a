/* One request on its way through the proxy. For use inside proxy/ only. */
#pragma once

#include "fakeapi/proxy/mirror.h"
#include "fakeapi/proxy/proxy.h"
#include "fakeapi/proxy/wire.h"
#include "fakeapi/request/upstream.h"

/* The most bytes that are kept for a watch which is held, or whose client is slow. */
enum { RELAY_BACKLOG = 64 * 1024 * 1024 };

struct proxy {
    struct upstream upstream; /* first, so that each leads to the other */
    struct fakeapi *api;
    struct loop *loop;
    struct proxy_options options;
    struct kubeconfig config, http1_config; /* the second borrows from the first */
    struct api_client *client;              /* for requests of our own */
    struct cluster_link *link, *http1_link;
    struct mirror *mirror;
    struct discovery *discovery;
    LIST_HEAD(, relay) waiting; /* for the mirror */
    uint64_t unjudged;
    bool is_unreachable;
};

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
    int64_t version;       /* of the list in the answer, or of the one made from the store */
    bool lists_locally;    /* a watch whose first objects come from the store */
    struct feed *feed;
};

/* The members of `struct upstream`. */
void relay_receive(struct request *request);
void relay_forward(struct request *request);
bool relay_respond(struct request *request);
void relay_release(struct request *request);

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

/* Calls `next` once the store is up to date on the owners of the object that the request names, or
 * with LOOKUP_FAILED if the cluster would not tell. */
void owners_look_up(struct relay *relay, void (*next)(struct relay *relay));

/* Sends the request, for `target`. `step` is called as its answer comes in. */
void relay_send(struct relay *relay, const char *target);

/* Starts the client's response with the status and the headers of the upstream one. */
void relay_copy_head(struct relay *relay, bool is_decompressed);

/* Whether it asks for a stream that only its two ends understand, and that may have no end. */
bool relay_is_opaque(const struct request *request);

/* Both take the request, and pass on its answer as it comes: as bytes, and as watch events. */
void relay_pass_through(struct relay *relay);
void feed_start(struct relay *relay);
void feed_free(struct feed *feed);

/* Queues a change that only the store knows of for the subject's watches. */
void feeds_offer(void *proxy, struct mirrored *mirrored, const struct change *change);

/* Adds what a discovery document of `api_version` describes to the catalog. */
void proxy_learn(struct proxy *proxy, struct text api_version, struct text document);

/* Whether anything needs the request's collection in the store. */
bool proxy_wants_mirror(const struct proxy *proxy, const struct request *request);
