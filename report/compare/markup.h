/* Writing HTML and SVG. */
#pragma once

#include "common/base/buffer.h"

/* A template of markup, in which each "%s" stands for a string that stays text. It knows no other
 * directive. */
void markup_write(struct buffer *out, const char *format, ...) PRINTF(2, 3);
