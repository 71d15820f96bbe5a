/* A relay's bytes: its request upstream, and an answer that passes untouched. */
#pragma once

#include "fakeapi/proxy/relay.h"

/* Whether it is a watch over a WebSocket that ends here. The cluster is then asked for a plain
 * watch, whose events faults can reach. A bad handshake is left for the cluster to refuse. */
bool relay_ends_websocket(const struct request *request);

/* Sends the request, for `target`. `step` is called as its answer comes in. */
void relay_send(struct relay *relay, const char *target);

/* Starts the client's response with the status and the headers of the upstream one. */
void relay_copy_head(struct relay *relay, bool is_decompressed);

/* Whether it asks for a stream that only its two ends understand, and that may have no end. */
bool relay_is_opaque(const struct request *request);

/* Takes the request, and starts its answer. `step` passes on the bytes: it is called now, as more
 * of them come, and as the client reads. */
void relay_pass_through(struct relay *relay, void (*step)(struct relay *relay));

/* The step that passes them on as they come. At their end it frees the request. */
void relay_pass_down(struct relay *relay);
