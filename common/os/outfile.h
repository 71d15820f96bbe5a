/* Files at paths that the user names. One may replace an earlier one of its kind, and nothing else.
 */
#pragma once

#include "common/base/error.h"

struct outfile_kind {
    const char *name; /* such as "a JUnit report" */
    unsigned mode;
    /* Whether the regular file at `path`, whose first 64 KB at most are `head`, is of this kind. */
    bool (*recognises)(const char *path, struct text head);
};

/* Fails unless `path` is absent, empty, of that kind, or a stream such as /dev/stdout. A link is
 * judged by what it leads to. Call it before the work, so that none is done in vain. */
bool outfile_check(const struct outfile_kind *kind, const char *path, struct error *error);

/* As `outfile_check`, and the folder that is to hold it must exist and be writable. */
bool outfile_check_place(const struct outfile_kind *kind, const char *path, struct error *error);

/* As `file_write`, after one more check. */
bool outfile_write(const struct outfile_kind *kind, const char *path, struct text contents,
                   struct error *error);

/* Removes the file if it is of that kind. */
void outfile_remove(const struct outfile_kind *kind, const char *path);
