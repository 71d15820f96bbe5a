/* Where a run takes place: the fake apiserver on a socket, with its faults, its simulators and the
 * tape that it is saved to.
 *
 * Open it, fill the store, start it, run its loop, stop it, read what happened, and close it. */
#pragma once

#include "common/net/server.h"
#include "fakeapi/auth/auth.h"
#include "fakeapi/faults/faults.h"
#include "fakeapi/load.h"
#include "fakeapi/simulate/simulation.h"
#include "replay/clock/skipper.h"
#include "replay/harness/webhook_server.h"
#include "tape/redact.h"

struct harness_options {
    struct address listen;
    bool is_proxy;
    struct fakeapi_options api;
    struct auth_options auth;
    const char *certificate, *key; /* PEM; without them the server makes its own */
    string_list faults;
    struct preload preload; /* for the driver to load */
    unsigned simulators;
    webhook_mappings webhooks;
    const char *webhook_certificates; /* a folder to write them to, or NULL */
    enum clock_choice clock;
    const char *kubeconfig_out, *save;  /* each may be NULL */
    struct redaction_options redaction; /* of what is saved */
};

struct harness {
    const struct harness_options *options;
    struct loop *loop;
    struct clock *clock;
    struct skipper *skipper; /* the engine's; NULL on real time */
    struct fakeapi *api;
    struct dialer *dialer;
    struct webhook_server webhook_server;
    struct saver *saver;
    struct redactor *redactor;
    struct simulation *simulation;
    char *url;
    struct buffer authority; /* the certificate that a client must trust */
    int interruption;        /* the signal that stopped the loop, or 0 */

    /* Unless it is NULL, it sees each request first, and returns whether it has taken it. */
    bool (*intercept)(void *context, struct http_stream *stream);
    void *interceptor;

    struct tls_context *tls;
    struct http_server *server;
};

/* `options` are borrowed. Close the harness even after a failure. */
bool harness_open(struct harness *harness, const struct harness_options *options,
                  struct error *error);

/* Listens, and writes the webhooks' certificates and the kubeconfig. */
bool harness_start(struct harness *harness, struct error *error);

/* Parses a fault, and checks that this harness can do it. The caller frees it. NULL on failure. */
struct fault *harness_parse_fault(const struct harness *harness, const char *text,
                                  struct error *error);

/* The same, and adds it to the server's faults, which own it. */
struct fault *harness_add_fault(struct harness *harness, const char *text, struct error *error);

/* Tells the user how often each fault has fired. */
void harness_report_faults(const struct harness *harness);

/* Closes every connection. */
void harness_stop(struct harness *harness);

/* Fails if the run could not be saved. `verdict` is JSON, and goes onto the tape unless it is
 * absent. */
bool harness_close(struct harness *harness, struct text verdict, struct error *error);
