/* Base64, UTF-8, and the escapes of URLs and the shell. What takes `out` appends to it. */
#pragma once

#include "common/base/buffer.h"

void base64_encode(struct buffer *out, struct text bytes);

/* Wants padding and skips line ends, as Go does. */
bool base64_decode(struct buffer *out, struct text text);

void url_encode(struct buffer *out, struct text text);

/* Fails on a bad escape or an encoded NUL. In a query, "+" is a space. */
bool url_decode(struct buffer *out, struct text text, bool is_query);

/* The value of a hexadecimal digit, or -1. */
int hex_digit(char digit);

#define UTF8_BOM "\xef\xbb\xbf"
#define UTF8_REPLACEMENT "\xef\xbf\xbd"

/* The length of the character that starts `text`, which is not empty; or 0 if it is malformed. */
size_t utf8_decode(struct text text, uint32_t *point);

/* The first `size` bytes at most, less a last character that they do not hold whole. */
struct text utf8_truncate(struct text text, size_t size);

/* As one word of a POSIX shell, in quotes if it needs them. The caller frees it. */
char *shell_quote(const char *word);
