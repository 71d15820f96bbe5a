/* A tape as the data of its page. report/page/model.js reads it.
 *
 * All of it is gzip in base64, so none is ever read as markup. The page unpacks an index when it
 * opens, and a block of objects only when one of them is asked for. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/error.h"

/* Appends script elements. `verdict` is as for `report_write`. */
bool report_data_write(const char *tape, struct text verdict, struct buffer *out,
                       struct error *error);
