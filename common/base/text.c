#include "common/base/text.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <strings.h>

bool text_skip_caseless(struct text *text, const char *prefix)
{
    size_t size = strlen(prefix);
    if (!text->data || text->size < size || strncasecmp(text->data, prefix, size) != 0)
        return false;
    *text = text_from(*text, size);
    return true;
}

bool text_contains(struct text text, const char *part)
{
    return text.data && memmem(text.data, text.size, part, strlen(part));
}

struct text text_trim(struct text text)
{
    while (text.size && isspace((unsigned char)text.data[0]))
        text = text_from(text, 1);
    while (text.size && isspace((unsigned char)text.data[text.size - 1]))
        text.size--;
    return text;
}

bool text_in_list(struct text word, const char *list)
{
    while (list && *list) {
        const char *end = strchrnul(list, ',');
        if (text_equal((struct text){list, (size_t)(end - list)}, word))
            return true;
        list = end + (*end == ',');
    }
    return false;
}

bool text_to_integer(struct text text, int64_t *value)
{
    bool negative = text_skip(&text, "-");
    if (!negative)
        text_skip(&text, "+");
    int64_t total = 0;
    for (size_t i = 0; i < text.size; i++) {
        int digit = text.data[i] - '0';
        if (digit < 0 || digit > 9 || __builtin_mul_overflow(total, 10, &total) ||
            __builtin_add_overflow(total, negative ? -digit : digit, &total))
            return false;
    }
    if (text.size)
        *value = total;
    return text.size > 0;
}

char *text_copy(struct text text)
{
    char *copy = memory_resize(NULL, text.size + 1, 1);
    if (text.size)
        memcpy(copy, text.data, text.size);
    copy[text.size] = '\0';
    return copy;
}

char *string_copy(const char *string)
{
    return text_copy(text_of(string));
}

char *string_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *result = NULL;
    int size = vasprintf(&result, format, arguments);
    va_end(arguments);
    return memory_check(size < 0 ? NULL : result);
}

void string_replace(char **slot, char *taken)
{
    free(*slot);
    *slot = taken;
}

char *string_lower(char *string)
{
    for (char *letter = string; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return string;
}

void string_list_free(string_list *list)
{
    VECTOR_EACH (string, list)
        free(*string);
    free(list->items);
    *list = (string_list){0};
}

static int compare_strings(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

void string_list_sort(string_list *list)
{
    VECTOR_SORT(list, compare_strings);
}

static uint64_t word_at(const char *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

/* As in wyhash, it folds the halves of a wide product together. The factors are added in again, so
 * that a zero loses nothing. */
static uint64_t hash_pair(uint64_t sum, uint64_t first, uint64_t second)
{
    first ^= 0xe7037ed1a0b428db;
    second ^= sum;
    unsigned __int128 product = (unsigned __int128)first * second;
    return ((uint64_t)product ^ first) + ((uint64_t)(product >> 64) ^ second);
}

uint64_t text_digest(uint64_t seed, struct text text)
{
    enum { WORD = sizeof(uint64_t), PAIR = 2 * WORD };
    uint64_t sum = hash_pair(0xa0761d6478bd642f, text.size, seed), first = 0, last = 0;
    for (size_t done = 0; done + PAIR < text.size; done += PAIR)
        sum = hash_pair(sum, word_at(text.data + done), word_at(text.data + done + WORD));
    if (text.size >= WORD) {
        first = word_at(text.data + text.size - MIN(text.size, PAIR));
        last = word_at(text.data + text.size - WORD);
    } else {
        for (size_t i = 0; i < text.size; i++)
            first = first << 8 | (unsigned char)text.data[i];
    }
    return hash_pair(hash_pair(sum, first, last), 0, 0);
}
