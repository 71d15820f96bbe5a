/* TLS over memory buffers. Both sides offer HTTP/2 and HTTP/1.1. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/error.h"

struct tls_context;

/* For another program's server. Each is PEM. */
struct tls_issued {
    struct buffer authority, certificate, key;
};

/* Fills zeros with a new authority, and a certificate that it signs for loopback and for `hosts`.
 */
bool tls_issue(const string_list *hosts, struct tls_issued *issued, struct error *error);
void tls_issued_free(struct tls_issued *issued);

/* Makes an authority, appended to `authority` as PEM, and a certificate that it signs for
 * loopback and for `host`. No key leaves memory. */
struct tls_context *tls_server_new(const char *host, struct buffer *authority, struct error *error);

/* Serves with a chain and its key, both PEM. */
struct tls_context *tls_server_from(const char *certificate, const char *key, struct error *error);

/* Asks each client for a certificate. One that has none, or one that `authority` (PEM) has not
 * signed, may still connect: `tls_peer` tells them apart. */
bool tls_server_ask_clients(struct tls_context *context, const char *authority,
                            struct error *error);

struct tls_client_settings {
    struct buffer authority; /* PEM; if empty, the system's are trusted */
    struct buffer certificate, key;
    char *server_name; /* what the certificate must name */
    bool insecure;
    bool is_http1_only;
};
/* It keeps nothing of `settings`. Either sort is NULL on failure, or the caller frees it. */
struct tls_context *tls_client_new(const struct tls_client_settings *settings, struct error *error);
void tls_context_free(struct tls_context *context);

struct tls_session;
/* A session may outlive its context. */
struct tls_session *tls_session_new(struct tls_context *context);
void tls_session_free(struct tls_session *session);

/* What the other side's certificate says. */
struct tls_peer {
    bool is_trusted;
    char *name, *uid; /* its common name; and Kubernetes' UID attribute, or NULL */
    string_list organizations;
    char fingerprint[65]; /* SHA-256, in hexadecimal */
};

/* After the handshake. The session owns it. NULL if no certificate was shown. */
const struct tls_peer *tls_peer(struct tls_session *session);

/* Takes bytes from the peer, advances the handshake, and appends what they say to `plain`. */
bool tls_receive(struct tls_session *session, struct text wire, struct buffer *plain,
                 struct error *error);

/* Appends to `wire` the handshake's bytes and `plain`, which must wait for `tls_is_ready`. */
void tls_send(struct tls_session *session, struct text plain, struct buffer *wire);

bool tls_is_ready(const struct tls_session *session);
bool tls_has_output(const struct tls_session *session);
bool tls_chose_http2(const struct tls_session *session);
