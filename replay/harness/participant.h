/* A program that takes part in a run: how the server knows it, its process if kubetape starts it,
 * and what it has been doing. The subject is one, and so is each companion, of which nothing is
 * noted. What the subject has been shown is the judge's view. */
#pragma once

#include "replay/harness/activity.h"
#include "replay/harness/harness.h"
#include "replay/harness/refusals.h"
#include "replay/subject/launcher.h"
#include "replay/subject/process.h"

struct participant_options {
    struct command command;      /* it has no words if the user starts the program */
    const char *log;             /* for its output; with NULL it shares ours */
    const char *controllers;     /* for a launcher; NULL for all */
    const char *service_account; /* "NAMESPACE/NAME", as which the subject runs; or NULL */
    bool has_extender;
    bool is_companion;

    /* Unless NULL, it is whoever has this in their User-Agent, and not whoever has its token. */
    const char *agent;
    /* Otherwise, and without this, the first clients are taken for it until its token is used. */
    bool needs_own_token;
};

struct participant_events {
    void (*on_exit)(void *context, int status);
    void (*on_restart)(void *context);
};

struct participant {
    const struct participant_options *options;
    struct harness *harness;
    struct activity activity;
    struct refusals refusals; /* of a subject that runs as a service account */
    bool has_exited;
    int status; /* once it has, as `waitpid` gives it */

    const struct participant_events *events;
    void *context;
    struct http_server *extender;
    char *folder, *kubeconfig;
    int port_holder;
    string_list arguments;
    struct process process;
    struct loop_poll *exit_poll;
    struct timer restart;
};

/* Makes it known to the harness's server. `options` are borrowed, and it must not move. Close it,
 * before the harness, even after a failure. */
bool participant_open(struct participant *participant, const struct participant_options *options,
                      struct harness *harness, struct error *error);

static inline bool participant_has_command(const struct participant_options *options)
{
    return options->command.words.count;
}

/* Starts its command, if it has one, against a harness that has started. `events` are borrowed. */
bool participant_start(struct participant *participant, const struct participant_events *events,
                       void *context, struct error *error);

/* Ends its process. */
void participant_stop(struct participant *participant);

/* Zeros can be closed too, and so can one that is closed. How it exited can still be read. */
void participant_close(struct participant *participant);
