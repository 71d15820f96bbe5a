/* A tape as one HTML page that needs no network. report/page/ has the page's own code.
 *
 * All that comes from the tape is gzip in base64, so none of it is ever read as markup. The page
 * unpacks an index when it opens, and a block of objects only when one of them is asked for. */
#pragma once

#include "common/base/error.h"
#include "common/os/outfile.h"

bool report_write(const char *tape, const char *path, struct error *error);

extern const struct outfile_kind report_file;
