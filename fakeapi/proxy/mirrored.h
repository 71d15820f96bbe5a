/* What the mirror holds of each collection, and how that is read. mirror.h explains the words. */
#pragma once

#include "common/kube/gaps.h"
#include "common/kube/reflector.h"
#include "fakeapi/request/state.h"

enum mirror_state { MIRROR_LOADING, MIRROR_CURRENT, MIRROR_LOST };
enum mirror_trouble { TROUBLE_NONE, TROUBLE_REFUSED, TROUBLE_CUT_OFF };

/* An event of the cluster's that is not in the store yet. */
struct incoming_event {
    bool is_deletion;
    struct object *object;
    nanoseconds time;
    TAILQ_ENTRY(incoming_event) link;
};

struct mirrored {
    struct mirror *mirror;
    const struct resource *resource;
    struct collection *collection;
    enum mirror_state state;
    enum mirror_trouble trouble; /* its last, until it has caught up */
    char *problem;               /* what that was */
    bool has_loaded;
    nanoseconds whole_until; /* on the server's clock */
    const char *gap_reason;  /* for the next list; NULL if nothing has been missed */
    int failures;            /* since it began to finish */
    int64_t position;
    int64_t loaded_revision,
        loaded_version; /* of the last list, before which there is no history */

    struct reflector *reflector;
    struct timer retry, patience;
    nanoseconds tried, backoff;
    struct map listed; /* the keys of the list that is being read */
    TAILQ_HEAD(, incoming_event) incoming;
    LIST_HEAD(, pending_write) writes;

    struct map overlay; /* by key */
    struct map hidden;  /* the UIDs of all real objects that have been overlaid */
    int64_t told; /* the subject has been sent what happened in the overlay up to this revision */
    struct map pages; /* the revisions of lists that clients are part way through, by version */
};

struct mirror_events {
    /* A collection has moved on, or has changed its state. */
    void (*on_progress)(void *context);
    /* The store has changed in a way that no upstream watch will tell. It must not write to it. */
    void (*on_overlay_change)(void *context, struct mirrored *mirrored,
                              const struct change *change);
};

struct mirror {
    struct fakeapi *api;
    struct api_client *client;
    const struct mirror_events *events;
    void *context;
    struct map collections;
    size_t cut_off;                  /* how many of them */
    const struct mirrored *applying; /* the change being made is the cluster's */

    const struct proxy_listener *listener; /* may be NULL */
    void *listener_context;
    struct timer checkpoints;
    nanoseconds goal; /* NEVER, or the time up to which it is finishing */
};

/* NULL if it is not mirrored, or `collection` is NULL. */
struct mirrored *mirror_find(const struct mirror *mirror, const struct collection *collection);

/* The stored object that `seen` is a sight of, or else `seen`. Both are borrowed. */
struct object *mirrored_identify(const struct mirrored *mirrored, struct object *seen);

/* The revision that a page of a list at `version` stands for. */
int64_t mirrored_list_revision(struct mirrored *mirrored, int64_t version, bool is_last_page);

/* Fills the request's listing from the store, at `revision` or as near as the history reaches.
 * Returns the version from which a watch goes on. */
int64_t mirrored_list(const struct mirrored *mirrored, struct request *request, int64_t revision);
