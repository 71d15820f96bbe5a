/* An HTTP client of one server. Streams share connections, which are made as they are needed. */
#pragma once

#include "common/net/stream.h"
#include "common/net/tunnel.h"

struct http_client;

/* `tls` is borrowed; NULL means plain HTTP. */
struct http_client *http_client_new(struct loop *loop, const struct address *address,
                                    struct tls_context *tls);

/* Open streams get their `on_close`. Not to be called from a stream's callback. */
void http_client_free(struct http_client *client);

/* Goes through a proxy. Both are borrowed; `tls` is NULL unless the proxy itself speaks it. */
void http_client_use_forward_proxy(struct http_client *client, const struct forward_proxy *proxy,
                                   struct tls_context *tls);

/* Cuts the connections that were made with the last context, which may then be freed. */
void http_client_change_tls(struct http_client *client, struct tls_context *tls);

/* Has a say just before requests leave. The client borrows it. */
struct http_gate {
    /* If not, they fail with `*failure`; or, if that is left NULL, wait for `http_client_resume`.
     */
    bool (*is_open)(void *context, const char **failure);
    void (*sign)(void *context, struct http_message *request);
};
void http_client_use_gate(struct http_client *client, const struct http_gate *gate, void *context);
void http_client_resume(struct http_client *client);

/* Calls `on_dial` each time that it starts to make a connection. */
void http_client_on_dial(struct http_client *client,
                         void (*on_dial)(void *context, const struct address *address),
                         void *context);

/* Leaves a silent connection alone. */
void http_client_never_ping(struct http_client *client);

/* Whether it is making a connection that TCP has yet to establish. */
bool http_client_is_dialling(const struct http_client *client);

/* Whether it has no stream. */
bool http_client_is_at_rest(const struct http_client *client);

/* Queues a request. The caller adds headers, a body and callbacks before it returns to the loop.
 * The client owns the stream, which is gone after its `on_close`. */
struct http_stream *http_client_request(struct http_client *client, const char *method,
                                        const char *target);

/* The same for a server that goes by another "HOST:PORT" than its address. */
struct http_stream *http_client_request_for(struct http_client *client, const char *authority,
                                            const char *method, const char *target);
