/* An HTTP server. */
#pragma once

#include "common/net/stream.h"
#include "common/net/tcp.h"
#include "common/net/tls.h"

/* Called once a request has wholly arrived. It answers, then or later, or aborts. The server owns
 * the stream: a handler that keeps it sets `on_close`, after which it is gone. */
typedef void http_handler(void *context, struct http_stream *stream);

struct http_server;

/* `tls` is borrowed; NULL means plain HTTP. Port 0 asks for any, and `address` learns which. */
struct http_server *http_server_new(struct loop *loop, struct address *address,
                                    struct tls_context *tls, http_handler *handler, void *context,
                                    struct error *error);

/* How many are open: all, or unless `agent` is NULL those that this User-Agent used last. */
size_t http_server_connections(const struct http_server *server, const char *agent);

/* The certificate of the client that sent a request, as `tls_peer` gives it. */
const struct tls_peer *http_server_peer(const struct http_stream *stream);

/* Open streams get their `on_close`. Not to be called from a stream's callback. */
void http_server_free(struct http_server *server);
