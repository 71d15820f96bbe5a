/* Reads what a subject has written to its log. */
#pragma once

#include "common/base/buffer.h"
#include "common/os/outfile.h"

/* Appends its last few lines as a JSON array of strings, which is empty if it cannot be read. */
void log_write_tail(struct buffer *json, const char *path);

extern const struct outfile_kind log_file;
