/* The server's end of a WebSocket (RFC 6455) that only sends, as kube-apiserver's does for a watch.
 * It works on a stream's messages, and does no I/O. */
#pragma once

#include "common/net/stream.h"

/* Whether a request asks to become one. */
bool websocket_is_asked(const struct http_message *request);

struct websocket_refusal {
    int status; /* 0 if the request can be accepted */
    const char *body;
};

/* What kube-apiserver has against such a request. */
struct websocket_refusal websocket_check(const struct http_message *request);

/* Starts the response to a request that `websocket_check` has nothing against. */
void websocket_accept(struct http_stream *stream);

/* Makes one message of all that `out` holds from `start` on. */
void websocket_wrap(struct buffer *out, size_t start, bool is_text);

/* Appends the frame that says goodbye. Nothing may follow it. */
void websocket_close(struct buffer *out);

/* Consumes what the client has sent: it answers pings, and throws messages away. `*to_skip` starts
 * as 0, and carries over to the next call. Returns false once the client has said goodbye or broken
 * the protocol. */
bool websocket_receive(struct http_stream *stream, uint64_t *to_skip);
