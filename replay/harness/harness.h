/* Where a run takes place: the fake apiserver on a socket, its faults, and the subject.
 *
 * Open it, fill the store, start it, run its loop, stop it, read what happened, and close it. */
#pragma once

#include "common/net/server.h"
#include "fakeapi/faults/faults.h"
#include "fakeapi/simulate/simulation.h"
#include "replay/subject/launcher.h"
#include "replay/subject/process.h"
#include "tape/redact.h"

struct harness_options {
    struct address listen;
    struct fakeapi_options api;
    string_list faults;
    unsigned simulators;
    const char *kubeconfig_out, *save;  /* each may be NULL */
    struct redaction_options redaction; /* of what is saved */

    struct command command; /* it may have no words */
    const char *log;        /* for the subject's output; with NULL it shares ours */
    const char *controllers;
    bool has_extender;
};

/* Each may be NULL. */
struct harness_events {
    void (*on_exit)(void *context, int status);
    void (*on_restart)(void *context);
};

struct harness {
    const struct harness_options *options;
    const struct harness_events *events;
    void *context;
    struct loop *loop;
    struct clock *clock;
    struct fakeapi *api;
    struct saver *saver;
    struct redactor *redactor;
    struct simulation *simulation;
    char *url;
    int interruption; /* the signal that stopped the loop, or 0 */

    /* Unless it is NULL, it sees each request first, and returns whether it has taken it. */
    bool (*intercept)(void *context, struct http_stream *stream);
    void *interceptor;

    struct tls_context *tls;
    struct http_server *server, *extender;
    char *folder, *kubeconfig;
    int port_holder;
    string_list arguments;
    struct process process;
    struct loop_poll *exit_poll;
    struct timer restart;
};

/* `options` are borrowed. Close the harness even after a failure. */
bool harness_open(struct harness *harness, const struct harness_options *options,
                  struct error *error);

/* Listens, writes the kubeconfig, and starts the subject. `events` are borrowed. */
bool harness_start(struct harness *harness, const struct harness_events *events, void *context,
                   struct error *error);

/* Parses a fault, and checks that this harness can do it. The caller frees what the first gives.
 * The second adds it to the server's faults, which own it. NULL on failure. */
struct fault *harness_parse_fault(const struct harness *harness, const char *text,
                                  struct error *error);
struct fault *harness_add_fault(struct harness *harness, const char *text, struct error *error);

/* Closes every connection and ends the subject. */
void harness_stop(struct harness *harness);

/* Fails if the run could not be saved. `verdict` goes onto the tape, unless it is absent. */
bool harness_close(struct harness *harness, struct text verdict, struct error *error);
