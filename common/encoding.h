/* Base64 and the percent-encoding of URLs. Each function appends to `out`. */
#pragma once

#include "common/buffer.h"

void base64_encode(struct buffer *out, struct text bytes);

/* Wants padding and skips line ends, as Go does. */
bool base64_decode(struct buffer *out, struct text text);

void url_encode(struct buffer *out, struct text text);

/* Fails on a bad escape or an encoded NUL. In a query, "+" is a space. */
bool url_decode(struct buffer *out, struct text text, bool is_query);

/* The value of a hexadecimal digit, or -1. */
int hex_digit(char digit);
