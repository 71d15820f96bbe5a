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

/* Takes bytes from the peer, advances the handshake, and appends what they say to `plain`. */
bool tls_receive(struct tls_session *session, struct text wire, struct buffer *plain,
                 struct error *error);

/* Appends to `wire` the handshake's bytes and `plain`, which must wait for `tls_is_ready`. */
void tls_send(struct tls_session *session, struct text plain, struct buffer *wire);

bool tls_is_ready(const struct tls_session *session);
bool tls_has_output(const struct tls_session *session);
bool tls_chose_http2(const struct tls_session *session);
