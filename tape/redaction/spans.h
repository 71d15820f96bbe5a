/* Cuts spans out of free text for the search. Each result lies inside the text that was given. */
#pragma once

#include "common/base/text.h"

#include <ctype.h>
#include <limits.h>

/* How far a function that answers yes or no looks ahead. */
enum { WINDOW = 256 };

#define BLANKS " \t"
#define SPACES " \t\r\n"
#define QUOTES "\"'`"

static inline bool is_one_of(char byte, const char *set)
{
    for (; *set; set++)
        if (*set == byte)
            return true;
    return false;
}

static inline bool starts_with_any(struct text text, const char *set)
{
    return text.size && is_one_of(text.data[0], set);
}

static inline bool is_word_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || byte == '-' || byte == '.';
}

static inline struct text head(struct text text, size_t size)
{
    return (struct text){text.data, MIN(text.size, size)};
}

static inline struct text between(const char *start, const char *end)
{
    return (struct text){start, (size_t)(end - start)};
}

/* What follows `part`, which lies inside `text`. */
static inline struct text after(struct text text, struct text part)
{
    return between(part.data + part.size, text.data + text.size);
}

static inline struct text skip_any(struct text text, const char *set)
{
    while (starts_with_any(text, set))
        text = text_from(text, 1);
    return text;
}

static inline struct text trim_end(struct text text, const char *set)
{
    while (text.size && is_one_of(text.data[text.size - 1], set))
        text.size--;
    return text;
}

static inline struct text until_any(struct text text, const char *set)
{
    bool is_stop[UCHAR_MAX + 1] = {0};
    for (; *set; set++)
        is_stop[(unsigned char)*set] = true;
    size_t size = 0;
    while (size < text.size && !is_stop[(unsigned char)text.data[size]])
        size++;
    return head(text, size);
}

/* All of it, if `mark` never comes. */
static inline struct text until(struct text text, const char *mark)
{
    const char *found = memmem(text.data, text.size, mark, strlen(mark));
    return found ? between(text.data, found) : text;
}

static inline struct text first_word(struct text text)
{
    size_t size = 0;
    while (size < text.size && is_word_byte(text.data[size]))
        size++;
    return head(text, size);
}

/* Whether it has only letters, digits and `others`. */
static inline bool consists_of(struct text text, const char *others)
{
    for (size_t i = 0; i < text.size; i++)
        if (!isalnum((unsigned char)text.data[i]) && !is_one_of(text.data[i], others))
            return false;
    return true;
}

/* As what follows the "@" of "image:tag@sha256:...". */
bool starts_with_digest(struct text text);

/* Also a quote that is escaped, as in JSON within a message. */
bool starts_with_quote(struct text text);

/* What is inside the quotes with which `text` starts. */
struct text quoted_value(struct text text);

/* Up to one of `stops`, or to a quote that closes something, without the punctuation after it. */
struct text bare_value(struct text text, const char *stops);

/* The value with which `text` starts: bare, quoted, a shell's word of several quoted parts, in the
 * braces of ODBC, or a here-document. */
struct text value_at(struct text text, const char *stops);

/* Whether `text` starts with a word such as "expired" or "Unauthorized:". */
bool starts_with_prose(struct text text);

/* Whether the first word of `text` is the last of its line or clause. */
bool is_last_word(struct text text);

/* The lines after the first of `text` that are indented beyond `column`, as under a key of YAML. */
struct text indented_block(struct text text, size_t column);
