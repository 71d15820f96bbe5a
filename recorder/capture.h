/* Writes one resource's stream to the tape. After a gap it writes what differs from before.
 *
 * 1. `known` is what the tape says exists: a new list is written as its difference.
 * 2. Once the tape has its starting state, every list is preceded by a gap.
 * 3. An event carries its revision only while its stream is believed to share the main store.
 * 4. A gap starts at the last time up to which its stream is known to be whole. Marks keep that
 *    time on the tape, for --append. */
#pragma once

#include "common/kube/reflector.h"
#include "recorder/session.h"

/* What a capture asks of the recorder. Each gets the session's `context`. */
struct capture_events {
    void (*on_settled)(void *context);      /* the start no longer waits for it */
    void (*needs_probe)(void *context);     /* to judge which store its list came from */
    void (*needs_discovery)(void *context); /* the server's resources may have changed */
};

/* One stream: one version of a resource, in one namespace or in all. */
struct capture {
    struct session *session;
    struct discovered resource;
    char *name;  /* "deployments.apps" */
    char *title; /* with its namespace, if there are several */
    char *kind, *path;
    uint32_t stream;

    struct map known;
    int64_t revision;        /* the tape is whole up to this one; 0 if a list must tell */
    nanoseconds whole_until; /* and up to this time */
    const char *gap_reason;  /* for the next list */
    bool is_gap_marked;
    uint64_t list_number, events, gaps;

    bool is_ordered, fails_probes;
    int64_t floor, unjudged; /* a probe before its list, and that list's revision */

    struct reflector *reflector;
    bool is_awaited; /* the start waits for its first list */
    bool has_listed;
    bool is_retired; /* its resource is gone, or is followed in another version */
    int misfits;     /* times in a row that it met an object of another kind or scope */
    int failures;    /* in a row */
    int refusal;     /* the status that made it give up for now, or 0 */
    nanoseconds refused_at, missing_since;
};

/* Adds one for the next stream. `declaration` is the JSON of its RECORD_RESOURCE. */
struct capture *capture_new(struct session *session, struct text declaration);
void capture_free(struct capture *capture);

/* Learns what an earlier run wrote to its stream. */
void capture_recall(struct capture *capture, const struct record *record);

/* Makes it list, and write again each object that was last written before `time`, changed or not.
 * If there is no such object it lists only for NEVER. */
void capture_rewrite_before(struct capture *capture, nanoseconds time, const char *reason);

/* Goes on from its revision; or, if it has none or a `reason` is given, lists. */
void capture_start(struct capture *capture, const char *reason);

/* Writes that its objects are gone, and follows it no more. Discovery found that at `time`. */
void capture_retire(struct capture *capture, nanoseconds time, const char *reason);

/* Marks that the tape lacks what has happened since it was last whole. */
void capture_mark_gap(struct capture *capture, const char *reason);

/* Writes a mark if the stream is now known to be whole up to a later time. */
void capture_mark_progress(struct capture *capture);

/* Whether `resource` has the name, version, kind and scope that its stream declares. */
bool capture_follows(const struct capture *capture, struct discovered resource);

bool capture_is_current(const struct capture *capture);
bool capture_knows(const struct capture *capture, const char *key);
