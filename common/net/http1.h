/* HTTP/1.1, framed by http-parser. A connection carries one stream at a time. */
#pragma once

#include "common/net/connection.h"

extern const struct protocol http1_protocol;
