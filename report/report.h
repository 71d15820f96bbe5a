/* A tape as one HTML page that needs no network. report/page/ has the page's own code. */
#pragma once

#include "common/base/error.h"
#include "common/os/outfile.h"

/* `verdict` is absent, or JSON that stands in for the tape's own. It may say more, such as how the
 * subject's log ends. */
bool report_write(const char *tape, struct text verdict, const char *path, struct error *error);

extern const struct outfile_kind report_file;
