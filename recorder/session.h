/* What the parts of the recorder share. recorder.c owns the parts, and leads a session through its
 * phases:
 *
 *   DISCOVERING -> LISTING -> RECORDING -> STOP_PROBING -> STOP_DRAINING
 */
#pragma once

#include "common/base/map.h"
#include "common/base/outcome.h"
#include "common/kube/client.h"
#include "recorder/options.h"
#include "tape/progress.h"
#include "tape/tape.h"

enum session_phase {
    SESSION_DISCOVERING, /* nothing has been committed to the tape */
    SESSION_LISTING,     /* the first lists of this run */
    SESSION_RECORDING,
    SESSION_STOP_PROBING,  /* for the revision that the streams must reach */
    SESSION_STOP_DRAINING, /* until they have */
};

struct session {
    const struct record_options *options;
    struct loop *loop;
    struct clock *clock;
    struct kubeconfig config;
    struct api_client *client;
    struct redaction_options redaction; /* as in `options`, with the key's file settled */
    char *own_key;                      /* the path of the one beside the tape, or NULL */
    bool has_made_key;                  /* which was not there before */
    struct redactor *redactor;
    struct tape_writer *writer;
    char *kubernetes, *cluster; /* its version, and the UID of kube-system or "" */

    VECTOR(struct capture *) captures; /* by stream */
    const struct capture_events *capture_events;
    void *context;       /* for those */
    struct map problems; /* by title, to whether this run has told of it */

    enum session_phase phase;
    bool is_continued;    /* the tape was there before */
    bool has_start;       /* it has its starting state */
    bool has_definitions; /* some were seen before that, and discovery may have missed them */
    nanoseconds began, last_listed, stopped; /* on `clock` */
    int64_t probed_revision;                 /* the latest */
    struct progress progress;

    enum outcome outcome;
    struct error *error;
};

/* Phases only go forwards. */
void session_enter(struct session *session, enum session_phase phase);

/* The tape's time. It ends at the stop, as what is read afterwards had happened by then. */
nanoseconds session_now(const struct session *session);

/* Ends the loop. `session->error` says why. */
void session_give_up(struct session *session, enum outcome outcome);

/* The same, as inconclusive, with an error that names the server. */
void session_give_up_on_server(struct session *session, const char *problem);
