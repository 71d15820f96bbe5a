/* HTTP/2, framed by nghttp2. */
#pragma once

#include "common/net/connection.h"

extern const struct protocol http2_protocol;

void http2_ping(struct connection *connection);
