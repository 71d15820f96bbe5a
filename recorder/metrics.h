/* Serves the recorder's numbers, and its health, over plain HTTP. They name no object. */
#pragma once

#include "common/net/server.h"
#include "recorder/retention.h"

/* Starts as zeros, apart from the first two. */
struct metrics_endpoint {
    const struct session *session;
    const struct retention *retention;
    struct http_server *server;
};

bool metrics_endpoint_start(struct metrics_endpoint *endpoint, struct error *error);
void metrics_endpoint_free(struct metrics_endpoint *endpoint);
