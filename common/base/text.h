/* A borrowed span of bytes, and helpers for C strings. */
#pragma once

#include "common/base/memory.h"

#include <stdbool.h>
#include <stdint.h>

/* Not NUL-terminated. `data` is NULL for "absent", which most functions treat as empty. A text that
 * a function returns lies inside its arguments, unless it says otherwise. */
struct text {
    const char *data;
    size_t size;
};

#define TEXT(literal) ((struct text){"" literal, sizeof(literal) - 1})
#define NO_TEXT ((struct text){NULL, 0})
/* The two arguments of "%.*s". */
#define TEXT_ARG(text) (int)(text).size, (text).data ? (text).data : ""

static inline struct text text_of(const char *string)
{
    return (struct text){string, string ? strlen(string) : 0};
}

static inline bool text_equal(struct text a, struct text b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool text_is(struct text text, const char *string)
{
    return text_equal(text, text_of(string));
}

static inline struct text text_from(struct text text, size_t offset)
{
    offset = MIN(offset, text.size);
    return offset ? (struct text){text.data + offset, text.size - offset} : text;
}

static inline bool text_starts(struct text text, const char *prefix)
{
    size_t size = strlen(prefix);
    return text.size >= size && text_is((struct text){text.data, size}, prefix);
}

static inline bool text_ends(struct text text, const char *suffix)
{
    size_t size = strlen(suffix);
    return text.size >= size && text_is(text_from(text, text.size - size), suffix);
}

/* Removes `prefix` from the front if it is there. */
static inline bool text_skip(struct text *text, const char *prefix)
{
    if (!text_starts(*text, prefix))
        return false;
    *text = text_from(*text, strlen(prefix));
    return true;
}

/* The same, whatever the case of its letters. */
bool text_skip_caseless(struct text *text, const char *prefix);

static inline int text_compare(struct text a, struct text b)
{
    size_t shared = MIN(a.size, b.size);
    if (shared && a.data[0] != b.data[0])
        return (unsigned char)a.data[0] - (unsigned char)b.data[0];
    int order = shared ? memcmp(a.data, b.data, shared) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

/* A hash that goes on from `seed`, and may stand for the text. It may differ between machines and
 * releases, so it must stay in memory. */
uint64_t text_digest(uint64_t seed, struct text text);

/* The same, for hash tables. */
static inline size_t text_hash(struct text text)
{
    return (size_t)text_digest(0, text);
}

bool text_contains(struct text text, const char *part);
struct text text_trim(struct text text);

/* Returns what comes before the first `separator` and leaves what follows it in `rest`. With no
 * separator it returns everything, and `rest` becomes absent. */
static inline struct text text_cut(struct text *rest, char separator)
{
    struct text head = *rest;
    const char *found = head.size ? memchr(head.data, separator, head.size) : NULL;
    if (found)
        head.size = (size_t)(found - head.data);
    *rest = found ? text_from(*rest, head.size + 1) : NO_TEXT;
    return head;
}

/* `part` is each piece of `whole` between separators. An empty text has no pieces. */
#define TEXT_EACH(part, whole, separator)                                                          \
    for (struct text part##_rest = (whole), part;                                                  \
         part##_rest.size && (part = text_cut(&part##_rest, separator), true);)

/* Whether `word` is one of the comma-separated words of `list`. */
bool text_in_list(struct text word, const char *list);

/* Accepts an optional sign and decimal digits that fit, and nothing else. */
bool text_to_integer(struct text text, int64_t *value);

/* The caller frees what these return. */
char *text_copy(struct text text);
char *string_copy(const char *string); /* NULL gives "" */
char *string_format(const char *format, ...) PRINTF(1, 2);

/* Frees `*slot` and stores `taken` there. */
void string_replace(char **slot, char *taken);

/* Puts ASCII letters into lower case, in place. Returns `string`. */
char *string_lower(char *string);

/* NULL equals "". */
static inline bool string_equal(const char *a, const char *b)
{
    a = a ? a : "";
    b = b ? b : "";
    return *a == *b && strcmp(a, b) == 0;
}

/* The ending of a noun that follows `count`. */
static inline const char *noun_ending(long long count)
{
    return count == 1 ? "" : "s";
}

/* It owns its strings. */
typedef VECTOR(char *) string_list;
void string_list_free(string_list *list);
void string_list_sort(string_list *list);
