/* The files of fixtures/ and suites/ that are compiled into the program. */
#pragma once

#include "common/base/text.h"

struct embedded_file {
    const char *path; /* from the root of the repository */
    struct text contents;
};

/* Sorted by path, and ended by one whose path is NULL. tools/embed writes it. */
extern const struct embedded_file embedded_files[];

/* The contents, or an absent text. */
static inline struct text embedded_find(const char *path)
{
    for (const struct embedded_file *file = embedded_files; file->path; file++)
        if (string_equal(file->path, path))
            return file->contents;
    return NO_TEXT;
}
