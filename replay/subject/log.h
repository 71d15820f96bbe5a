/* Reads what a subject has written to its log. */
#pragma once

#include "common/buffer.h"

/* Appends its last few lines as a JSON array of strings, which is empty if it cannot be read. */
void log_write_tail(struct buffer *json, const char *path);
