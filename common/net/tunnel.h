/* The way to a server through an HTTP, HTTPS or SOCKS5 proxy. It does no I/O: it sits between a
 * socket and what would otherwise use that socket. */
#pragma once

#include "common/net/forward_proxy.h"
#include "common/net/tls.h"

struct tunnel;

/* All are borrowed. `tls` is for talking to an HTTPS proxy, and otherwise NULL. */
struct tunnel *tunnel_new(const struct forward_proxy *proxy, struct tls_context *tls,
                          const struct address *target);
void tunnel_free(struct tunnel *tunnel);

/* Takes bytes from the proxy. `payload` is what the server says in them, until the next call. */
bool tunnel_receive(struct tunnel *tunnel, struct text wire, struct text *payload,
                    struct error *error);

/* Appends to `wire` the tunnel's own bytes and `payload`, which is held until the way is open. */
void tunnel_send(struct tunnel *tunnel, struct text payload, struct buffer *wire);

bool tunnel_is_open(const struct tunnel *tunnel);
bool tunnel_has_output(const struct tunnel *tunnel);
