/* Keeps collections of a real cluster in the store, so that checks and tapes have a truth to read.
 *
 * A version is the cluster's resourceVersion, which mirrored objects keep. A revision is the
 * store's. A pending write is a client's write on its way. The overlay holds each name whose object
 * a fault has replaced in the store, while the cluster still has the real one.
 *
 * 1. A current collection has every change up to its `position`.
 * 2. A client is told of nothing in a current collection before the store has it: relays wait.
 * 3. A change that a pending write may have made waits for its answer, and is then the client's.
 * 4. While a collection that was once current is not, no change is put down to anybody, and no
 *    deadline runs.
 * 5. The real object behind an overlay entry is never shown to the subject again.
 */
#pragma once

#include "common/kube/gaps.h"
#include "common/kube/reflector.h"
#include "fakeapi/fakeapi.h"

enum mirror_state { MIRROR_LOADING, MIRROR_CURRENT, MIRROR_LOST };
enum mirror_trouble { TROUBLE_NONE, TROUBLE_REFUSED, TROUBLE_CUT_OFF };

struct pending_write {
    const struct request *request;
    struct mirrored *mirrored; /* NULL unless it has begun */
    char *key;                 /* NULL until the answer has said which name was generated */
    nanoseconds sent;
    bool is_answered, is_met;
    bool was_going;  /* the object's deletion had begun before */
    int64_t version; /* of the object in the answer, or 0 */
    LIST_ENTRY(pending_write) link;
};

struct overlay_entry {
    char *uid;     /* of the real object */
    int64_t since; /* the revision */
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

/* `api` must have an upstream. All are borrowed. The mirror owns each `struct mirrored`. */
struct mirror *mirror_new(struct fakeapi *api, struct api_client *client,
                          const struct mirror_events *events, void *context);
void mirror_free(struct mirror *mirror);

/* NULL if it is not mirrored, or `collection` is NULL. */
struct mirrored *mirror_find(const struct mirror *mirror, const struct collection *collection);

/* Starts on the resource's collection; or tries again now, if that is lost. */
struct mirrored *mirror_follow(struct mirror *mirror, const struct resource *resource);

/* Lists it anew, as it seems to be behind. */
void mirrored_reload(struct mirrored *mirrored);

/* Follows it only until it is whole up to the mirror's goal. No write may be pending any more. */
void mirrored_finish(struct mirrored *mirrored);

/* The stored object that `seen` is a sight of, or else `seen`. Both are borrowed. */
struct object *mirrored_identify(const struct mirrored *mirrored, struct object *seen);

/* The revision that a page of a list at `version` stands for. */
int64_t mirrored_list_revision(struct mirrored *mirrored, int64_t version, bool is_last_page);

/* Fills the request's listing from the store, at `revision` or as near as the history reaches.
 * Returns the version from which a watch goes on. */
int64_t mirrored_list(const struct mirrored *mirrored, struct request *request, int64_t revision);

/* `write` starts as zeros, and must be ended before it or the request is freed. */
void pending_write_begin(struct pending_write *write, struct mirrored *mirrored,
                         const struct request *request);
/* The write has succeeded. `result` is the object in its answer, or NULL. */
void pending_write_confirm(struct pending_write *write, const struct object *result);
/* Whether the store shows what a confirmed write did. */
bool pending_write_is_settled(const struct pending_write *write);
void pending_write_end(struct pending_write *write);

bool request_binds(const struct request *request);

/* For mirror.c and its helpers. */

/* An event of the cluster's that is not in the store yet. */
struct incoming_event {
    bool is_deletion;
    struct object *object;
    nanoseconds time;
    TAILQ_ENTRY(incoming_event) link;
};

/* `problem` is NULL if the trouble has ended with a list. */
void coverage_set_trouble(struct mirrored *mirrored, enum mirror_trouble trouble,
                          const char *problem);

/* Takes over from the reflector up to what time the collection is whole. */
void coverage_update(struct mirrored *mirrored);

/* Tells the listener that the collection may lack what has happened since then. */
void coverage_mark_gap(struct mirrored *mirrored, const char *reason);

/* Tells the listener that a list has found what was lacking. */
void coverage_mend_gap(struct mirrored *mirrored);

/* Whether an unanswered write may be its cause; and the answered one that is, or NULL. */
bool pending_writes_hold_up(const struct mirrored *mirrored, const struct incoming_event *event);
struct pending_write *pending_writes_find_cause(const struct mirrored *mirrored,
                                                const struct incoming_event *event);

/* Makes the store's revisions carry the cluster's versions, and notices what enters the overlay. */
void overlay_start(struct mirror *mirror);
void overlay_clear(struct mirrored *mirrored);

/* Returns true if a real change has been dealt with, as its name is in the overlay. */
bool overlay_absorb(struct mirrored *mirrored, const struct object *real, bool is_deletion);

/* Removes the entry, and what stands in it: the real object has gone. */
void overlay_lift(struct mirrored *mirrored, const char *key);
