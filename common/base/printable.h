/* Other people's text, made fit to be shown.
 *
 * A character that would act instead of showing (a control other than the tab, a line separator, a
 * mark that reorders text) is spelt as JSON and YAML escape it: \n, \u001b, \u202e. So a quoted
 * string of either keeps its value. A byte that is not UTF-8 becomes U+FFFD. Backslashes stay as
 * they are, so doing it twice changes nothing. */
#pragma once

#include "common/base/buffer.h"

/* Whether nothing of it would be changed. */
bool is_printable(struct text text);

void printable_append(struct buffer *out, struct text text);

/* Appends exactly one line, whatever the arguments hold. `format` lacks the line's end. */
void printable_line(struct buffer *out, const char *format, ...) PRINTF(2, 3);
void printable_vline(struct buffer *out, const char *format, va_list arguments) PRINTF(2, 0);

/* As `printable_append`, but line ends stay. */
void printable_append_lines(struct buffer *out, struct text text);
