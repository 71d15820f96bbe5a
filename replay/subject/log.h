/* Reads what a subject has written to its log. */
#pragma once

#include "common/base/buffer.h"
#include "common/os/outfile.h"

/* Appends its last few lines without a NUL, or nothing if it cannot be read. */
void log_write_tail(struct buffer *out, const char *path);

extern const struct outfile_kind log_file;
