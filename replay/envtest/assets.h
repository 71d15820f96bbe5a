/* The folder that envtest finds its programs in. */
#pragma once

#include "common/base/error.h"

/* Makes a folder in the user's cache, with scripts that run `kubetape stand-in ARGUMENTS`, and with
 * the kubectl of $PATH if there is one. Its name depends on the arguments and on this program's
 * file, so `go test` takes no result from its cache once either has changed. The caller frees the
 * path. NULL on failure. */
char *assets_make(const string_list *arguments, struct error *error);
