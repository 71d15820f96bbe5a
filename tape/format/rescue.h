/* Finds an open file that has been moved, and saves one that has been deleted. */
#pragma once

#include "common/base/error.h"

/* False if `path` leads to another file or to none. A path that cannot be looked up just now still
 * counts as the file's. */
bool open_file_is_at(int descriptor, const char *path);

/* Where the file is now, which the caller frees; or NULL if it has been deleted. */
char *open_file_locate(int descriptor);

/* Copies the file to a new one whose name starts as that of `path` does: beside it, or else in
 * $TMPDIR. Returns its path, which the caller frees; or NULL. */
char *open_file_rescue(int descriptor, const char *path, struct error *error);
