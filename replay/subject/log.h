/* Reads what a subject has written to its log. */
#pragma once

#include "common/buffer.h"
#include "common/outfile.h"

/* Appends its last few lines as a JSON array of strings, which is empty if it cannot be read. */
void log_write_tail(struct buffer *json, const char *path);

extern const struct outfile_kind log_file;
