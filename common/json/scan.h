/* Reads JSON in place, with no tree. A value is the span of text that spells it.
 *
 * Only `json_validate` and `json_take` accept arbitrary input. The others want valid JSON, or an
 * absent text, which passes through: `json_get(json_get(pod, "spec"), "nodeName")` needs no checks.
 * Each text that is returned, and each cursor, lasts as long as the JSON that it came from. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/error.h"

enum { JSON_DEEPEST = 256 };

enum json_kind {
    JSON_ABSENT,
    JSON_NULL,
    JSON_BOOL,
    JSON_NUMBER,
    JSON_STRING,
    JSON_ARRAY,
    JSON_OBJECT
};

/* Checks that `text` is one value, by RFC 8259, and trims the space around it. */
bool json_validate(struct text *text, struct error *error);

/* Checks the first value of `rest`, and moves `rest` past it, or to the mistake. */
bool json_take(struct text *rest, struct text *value, struct error *error);

enum json_kind json_kind(struct text value);
const char *json_kind_name(enum json_kind kind);

struct json_cursor {
    struct text key; /* without its quotes; absent in an array */
    struct text value;
    const char *next, *end;
    bool in_object;
};

/* A cursor over the members or elements of `container` if it is of `kind`, else over nothing. */
struct json_cursor json_open(struct text container, enum json_kind kind);
bool json_next(struct json_cursor *cursor);

/* `json_next` in two steps, so that going through a value need not come after measuring it. After
 * `json_reach`, the value runs on to the container's end, and is only good for `json_open`.
 * `json_pass` then finds its end: by `inner`, a cursor that has gone all through it, or NULL. */
bool json_reach(struct json_cursor *cursor);
void json_pass(struct json_cursor *cursor, const struct json_cursor *inner);

#define JSON_MEMBERS(member, object)                                                               \
    for (struct json_cursor member = json_open(object, JSON_OBJECT); json_next(&member);)
#define JSON_ELEMENTS(element, array)                                                              \
    for (struct json_cursor element = json_open(array, JSON_ARRAY); json_next(&element);)

/* The value under a key, or under a path such as "metadata.name". */
struct text json_member(struct text object, struct text key);
struct text json_get(struct text object, const char *path);

/* The first element of `array` whose `key` is the string `wanted`. */
struct text json_find(struct text array, const char *key, const char *wanted);

/* Whether an array holds the string `wanted`, for which NULL is "". */
bool json_has_string(struct text array, const char *wanted);

/* Whether an array or object has nothing in it. Any other value counts as empty. */
bool json_is_empty(struct text value);

/* A string's contents with its escapes left in, which suits names and other plain words. Any
 * other value gives an absent text. */
struct text json_word(struct text value);
struct text json_get_word(struct text object, const char *path);

/* A string's contents with its escapes undone; nothing for any other value. */
void json_unquote(struct buffer *out, struct text value);
/* The caller frees it. A NUL becomes another control character, so that it cuts nothing short. */
char *json_get_string(struct text object, const char *path);

int64_t json_get_integer(struct text object, const char *path, int64_t otherwise);
bool json_get_bool(struct text object, const char *path);
