/* Carries the server's calls to webhooks, over connections that it keeps for the next. */
#pragma once

#include "fakeapi/webhooks/transport.h"
#include "replay/clock/skipper.h"

struct dialer;

/* The server calls through it from now on. All is borrowed, and `*skipper` may be NULL at any time.
 */
struct dialer *dialer_new(struct loop *loop, struct fakeapi *api, const webhook_mappings *mappings,
                          struct skipper *const *skipper);

/* It accepts NULL. No call may be open. */
void dialer_free(struct dialer *self);

/* Sends the calls for each Service that has no mapping to this port on loopback. */
void dialer_use_port(struct dialer *self, int port);

/* On loopback it also trusts this authority, whose certificates name "localhost". It is PEM, and
 * borrowed. No call may have been made. */
void dialer_trust(struct dialer *self, struct text authority);

/* Whether a connection is being made, which nothing on the wires shows yet. */
bool dialer_is_dialling(const struct dialer *self);
