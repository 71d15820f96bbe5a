/* Writing HTML and SVG. */
#pragma once

#include "common/base/buffer.h"

/* Up to and with <body>, of a page that has no script. `title` is the element. */
void markup_begin_page(struct buffer *out, const char *title, struct text style);

/* A template of markup, in which each "%s" stands for a string that stays text. It knows no other
 * directive. */
void markup_write(struct buffer *out, const char *format, ...) PRINTF(2, 3);
