/* What a program needs to serve its webhooks in a run: a certificate that the server trusts, and a
 * port to which the calls for its Service go. */
#pragma once

#include "common/net/tls.h"
#include "replay/harness/dialer.h"

/* Where controller-runtime looks for its certificate, under $TMPDIR. */
#define WEBHOOK_CERTIFICATES "k8s-webhook-server/serving-certs"

/* All zeros has neither. */
struct webhook_server {
    struct tls_issued issued; /* empty until it is needed */
    int port, port_holder;    /* `port` is 0 until it is needed */
};

void webhook_server_free(struct webhook_server *self);

/* Whether the store has a webhook that is to be called. */
bool webhook_server_is_needed(struct fakeapi *api);

/* Writes tls.crt, tls.key and ca.crt into the folder, which it creates. The certificate is for
 * loopback, and for the webhooks that the store has when it is first asked for. */
bool webhook_server_certify(struct webhook_server *self, struct fakeapi *api, struct dialer *dialer,
                            const char *folder, struct error *error);

/* Sets `port`, unless that is done. */
bool webhook_server_choose_port(struct webhook_server *self, struct dialer *dialer,
                                struct error *error);
