/* What the parts of the recorder share.
 *
 * 1. A capture's `known` is what the tape says exists: a new list is written as its difference.
 * 2. Once the tape has its starting state, every list is preceded by a gap.
 * 3. An event carries its revision only while its stream is believed to share the main store.
 * 4. A problem is told once, and again only after a recovery from it has been told.
 * 5. A gap starts at the last time up to which its stream is known to be whole. Marks keep that
 *    time on the tape, for --append. */
#pragma once

#include "common/base/map.h"
#include "common/kube/drain.h"
#include "common/kube/gaps.h"
#include "common/kube/reflector.h"
#include "common/net/server.h"
#include "recorder/recorder.h"
#include "tape/fold.h"
#include "tape/progress.h"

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

struct session {
    const struct record_options *options;
    struct loop *loop;
    struct clock *clock;
    struct kubeconfig config;
    struct api_client *client;
    struct redaction_options redaction; /* the options', with the key's file settled */
    char *own_key;                      /* the path of the one beside the tape, or NULL */
    bool has_made_key;                  /* which was not there before */
    struct redactor *redactor;
    struct tape_writer *writer;
    VECTOR(struct capture *) captures; /* by stream */
    struct map problems;               /* by title, to whether this run has told of it */
    char *kubernetes, *cluster;        /* its version, and the UID of kube-system or "" */

    bool is_continued; /* the tape was there before */
    bool has_start;    /* it has its starting state */
    bool has_begun;    /* this run writes to it */
    bool is_announced; /* and has made its first lists */
    nanoseconds began, last_listed;
    struct timer commit;
    struct progress progress;

    struct {
        struct discovery_run *run;
        struct timer next;
        nanoseconds pause, asked_at, last_asked_at;
        bool is_hurried; /* the run was caused by a change */
        bool is_stale;   /* something has changed since the run began */
        bool has_news;   /* or while the first lists were made */
    } roster;

    struct {
        struct api_call *call;
        struct capture *target;
        struct timer next;
        nanoseconds sent_at;
        unsigned rounds;
        int64_t expected, latest;
        int64_t newest_list; /* of those that were found to share the store */
        bool is_wanted;      /* once more, after this one */
    } probe;

    struct {
        struct fold *fold;
        struct timer step;
        int folds_for_room; /* in a row */
        uint64_t folds;
    } keeper;

    struct {
        enum { STOP_NOT_BEGUN, STOP_PROBING, STOP_DRAINING } phase;
        struct timer next;
        struct drain drain;
    } stop;

    struct http_server *metrics;
    enum outcome outcome;
    struct error *error;
};

/* recorder.c */

/* The tape's time. It ends at the stop, as what is read afterwards had happened by then. */
static inline nanoseconds session_now(const struct session *session)
{
    if (session->stop.phase != STOP_NOT_BEGUN)
        return session->clock->epoch + session->stop.drain.began;
    return clock_wall(session->clock);
}

/* `session->error` says why. */
void session_give_up(struct session *session, enum outcome outcome);
void session_give_up_on_server(struct session *session, const char *problem);

/* No probe is under way any more. */
void session_on_probe(struct session *session);

/* A capture is no longer awaited. */
void session_check_start(struct session *session);

/* stopping.c */

/* Stops after this long, once the streams are whole up to then. */
void stop_after(struct session *session, nanoseconds delay);

/* The first interrupt begins the stop, and the second ends it. */
void stop_on_interrupt(void *context, int signal);

/* The stop's probe is over. */
void stop_drain(struct session *session);

/* Marks what each stream lacks, closes the tape, and tells how that went. */
void stop_close_tape(struct session *session);

/* problems.c */

void session_report(struct session *session, const char *title, const char *problem);
void session_recover(struct session *session, const char *title);
/* Learns of a problem, or of its end, from a note that an earlier run wrote. */
void session_recall_note(struct session *session, struct text note);

/* opening.c */

bool session_make_redactor(struct session *session);
/* Removes a key that was made for nothing. */
void session_free_redactor(struct session *session);

/* Comes after the first discovery, so that a mistake leaves no file. */
bool session_open_tape(struct session *session);
/* Does nothing if there is no tape yet. */
bool session_reopen_tape(struct session *session);

/* capture.c */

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

/* Writes that its objects are gone, and follows it no more. */
void capture_retire(struct capture *capture, const char *reason);

/* Marks that the tape lacks what has happened since it was last whole. */
void capture_mark_gap(struct capture *capture, const char *reason);

/* Writes a mark if the stream is now known to be whole up to a later time. */
void capture_mark_progress(struct capture *capture);

/* Whether `resource` has the name, version, kind and scope that its stream declares. */
bool capture_follows(const struct capture *capture, struct discovered resource);

bool capture_is_current(const struct capture *capture);
bool capture_knows(const struct capture *capture, const char *key);

/* roster.c: which resources there are to follow. */

void roster_start(struct session *session);
void roster_free(struct session *session);

/* Asks the server again soon. */
void roster_hurry(struct session *session);

/* Whether a change is known of that may bring a resource, and has not been looked into yet. */
bool roster_is_behind(const struct session *session);

/* probe.c: which streams share a store, how far that has come, and whether it has gone back. */

void probe_send(struct session *session);

/* From now on it probes by itself, to give the streams their checkpoints. */
void probe_repeat(struct session *session);

/* keeper.c: --keep and --max-size. */

void keeper_check(struct session *session);
void keeper_free(struct session *session);

/* metrics.c */

bool metrics_start(struct session *session);
