/* Reads what a subject has written to its log. */
#pragma once

#include "common/base/buffer.h"
#include "common/os/outfile.h"

/* Appends its last few lines as a JSON array of strings, which is empty if it cannot be read. */
void log_write_tail(struct buffer *json, const char *path);

extern const struct outfile_kind log_file;

/* Quotes the last lines of the log of a subject that has exited, for people. They may hold a
 * secret, so add them to no verdict that is still to go onto a tape. */
void log_add_tail(struct buffer *json, const char *log);
