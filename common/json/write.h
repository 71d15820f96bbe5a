/* Appends JSON to a buffer, spelled as Go's encoder spells it. */
#pragma once

#include "common/json/scan.h"

/* A string. Bytes that are not UTF-8 become U+FFFD. */
void json_quote(struct buffer *out, struct text string);

/* The same without the quotes. */
void json_escape(struct buffer *out, struct text string);

/* A template in which ' stands for ", "%s" for a C string to be quoted, "%.*s" for JSON to be
 * copied, and "%d", "%lld" and "%f" for numbers: json_write(out, "{'code':%d}", 404). */
void json_write(struct buffer *out, const char *format, ...) PRINTF(2, 3);
void json_vwrite(struct buffer *out, const char *format, va_list arguments) PRINTF(2, 0);

/* A comma, unless a container has just been opened. */
void json_comma(struct buffer *out);

/* A comma if one is due, then the key, which needs no escapes, and a colon. */
void json_key(struct buffer *out, struct text key);

/* Valid JSON without its spaces, and with its strings escaped in our one way. */
void json_compact(struct buffer *out, struct text value);

/* `object` with `value` under `path`, whose missing parents are added; or without that member,
 * if `value` is absent. */
void json_replace(struct buffer *out, struct text object, const char *path, struct text value);

/* The same, on the object that `object` holds. `value` may lie inside it, but no text of it is
 * valid afterwards. */
void json_edit(struct buffer *object, const char *path, struct text value);
void json_edit_string(struct buffer *object, const char *path, const char *string);

static inline struct text json_truth(bool value)
{
    return value ? TEXT("true") : TEXT("false");
}
