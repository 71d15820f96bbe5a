/* An HTTP client of one server. Streams share connections, which are made as they are needed. */
#pragma once

#include "common/net/stream.h"
#include "common/net/tcp.h"
#include "common/net/tls.h"

struct http_client;

/* `tls` is borrowed; NULL means plain HTTP. */
struct http_client *http_client_new(struct loop *loop, const struct address *address,
                                    struct tls_context *tls);

/* Open streams get their `on_close`. Not to be called from a stream's callback. */
void http_client_free(struct http_client *client);

/* Queues a request. The caller adds headers, a body and callbacks before it returns to the loop. */
struct http_stream *http_client_request(struct http_client *client, const char *method,
                                        const char *target);
