#include "common/json/scan.h"

#include "common/base/encoding.h"
#include "common/json/blocks.h"

static inline const char *skip_string(const char *at, const char *end)
{
    at = find_special(at + 1, end);
    while (end - at > 1 && *at != '"')
        at = find_special(at + (*at == '\\' ? 2 : 1), end);
    return at < end ? at + 1 : end;
}

#ifdef JSON_BLOCKS
JSON_BLOCKS static const char *skip_blocks(const char *at, const char *end)
{
    struct block block = {0};
    for (int depth = 1;; at += BLOCK) {
        block_read(&block, at, end);
        uint64_t openers = block_find_either_bracket(&block, '{') & ~block.inside;
        uint64_t closers = block_find_either_bracket(&block, '}') & ~block.inside;
        uint64_t pairs = mask_empty_pairs(openers, closers);
        openers &= ~pairs;
        closers &= ~pairs;
        if (__builtin_popcountll(closers) < depth) {
            depth -= __builtin_popcountll(closers);
            closers = 0;
        }
        for (; closers; closers &= closers - 1)
            if (!(--depth + __builtin_popcountll(openers & (closers ^ (closers - 1)))))
                return at + __builtin_ctzll(closers) + 1;
        depth += __builtin_popcountll(openers);
        if (end - at <= BLOCK)
            return end;
    }
}
#endif

static const char *skip_container(const char *at, const char *end)
{
    at++;
    if (at < end && (*at == '}' || *at == ']'))
        return at + 1;
#ifdef JSON_BLOCKS
    if (end - at > BLOCK / 4 && has_blocks())
        return skip_blocks(at, end);
#endif
    for (int depth = 1; depth && at < end;) {
        depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
        at = *at == '"' ? skip_string(at, end) : at + 1;
    }
    return at;
}

static inline const char *skip_value(const char *at, const char *end)
{
    if (*at == '"')
        return skip_string(at, end);
    if (*at == '{' || *at == '[')
        return skip_container(at, end);
    while (at < end && *at != ',' && *at != '}' && *at != ']' && *at > ' ')
        at++;
    return at;
}

enum json_kind json_kind(struct text value)
{
    if (!value.size)
        return JSON_ABSENT;
    switch (value.data[0]) {
    case '{':
        return JSON_OBJECT;
    case '[':
        return JSON_ARRAY;
    case '"':
        return JSON_STRING;
    case 'n':
        return JSON_NULL;
    case 't':
    case 'f':
        return JSON_BOOL;
    default:
        return JSON_NUMBER;
    }
}

const char *json_kind_name(enum json_kind kind)
{
    static const char *const names[] = {"nothing", "null",  "bool",  "number",
                                        "string",  "array", "object"};
    return names[kind];
}

struct json_cursor json_open(struct text container, enum json_kind kind)
{
    if (json_kind(container) != kind)
        return (struct json_cursor){0};
    return (struct json_cursor){.next = container.data + 1,
                                .end = container.data + container.size,
                                .in_object = kind == JSON_OBJECT};
}

/* Moves to the start of the next value, noting its key. NULL when there are no more. */
static inline const char *step_to_value(struct json_cursor *cursor)
{
    if (!cursor->next)
        return NULL;
    const char *end = cursor->end, *at = skip_space(cursor->next, end);
    if (at < end && *at == ',')
        at = skip_space(at + 1, end);
    if (at >= end || *at == '}' || *at == ']')
        return NULL;
    if (!cursor->in_object)
        return at;
    const char *after_key = skip_string(at, end);
    cursor->key = (struct text){at + 1, (size_t)(after_key - at - 2)};
    return skip_space(skip_space(after_key, end) + 1, end);
}

bool json_next(struct json_cursor *cursor)
{
    const char *value = step_to_value(cursor);
    if (!value)
        return false;
    cursor->next = skip_value(value, cursor->end);
    cursor->value = (struct text){value, (size_t)(cursor->next - value)};
    return true;
}

bool json_reach(struct json_cursor *cursor)
{
    const char *value = step_to_value(cursor);
    if (value)
        cursor->value = (struct text){value, (size_t)(cursor->end - value)};
    return value;
}

void json_pass(struct json_cursor *cursor, const struct json_cursor *inner)
{
    cursor->next = inner && inner->next ? skip_space(inner->next, cursor->end) + 1
                                        : skip_value(cursor->value.data, cursor->end);
    cursor->value.size = (size_t)(cursor->next - cursor->value.data);
}

/* From the start of the value under `key` to the end of `object`, which spares measuring it. */
static struct text seek_member(struct text object, struct text key)
{
    struct json_cursor cursor = json_open(object, JSON_OBJECT);
    for (const char *at; (at = step_to_value(&cursor)); cursor.next = skip_value(at, cursor.end))
        if (text_equal(cursor.key, key))
            return (struct text){at, (size_t)(cursor.end - at)};
    return NO_TEXT;
}

static struct text first_value(struct text text)
{
    if (text.size)
        text.size = (size_t)(skip_value(text.data, text.data + text.size) - text.data);
    return text;
}

struct text json_member(struct text object, struct text key)
{
    return first_value(seek_member(object, key));
}

struct text json_get(struct text object, const char *path)
{
    while (path && *path) {
        struct text key = {path, 0};
        while (*path && *path != '.')
            path++;
        key.size = (size_t)(path - key.data);
        path += *path == '.';
        object = seek_member(object, key);
    }
    return first_value(object);
}

struct text json_find(struct text array, const char *key, const char *wanted)
{
    JSON_ELEMENTS (element, array)
        if (text_is(json_get_word(element.value, key), wanted))
            return element.value;
    return NO_TEXT;
}

bool json_has_string(struct text array, const char *wanted)
{
    AUTO_BUFFER unquoted = {0};
    JSON_ELEMENTS (element, array) {
        struct text word = json_word(element.value);
        if (text_contains(word, "\\")) {
            buffer_free(&unquoted);
            json_unquote(&unquoted, element.value);
            word = buffer_text(&unquoted);
        }
        if (word.data && text_is(word, wanted))
            return true;
    }
    return false;
}

bool json_is_empty(struct text value)
{
    struct json_cursor cursor =
        json_open(value, json_kind(value) == JSON_ARRAY ? JSON_ARRAY : JSON_OBJECT);
    return !step_to_value(&cursor);
}

struct text json_word(struct text value)
{
    return json_kind(value) == JSON_STRING ? (struct text){value.data + 1, value.size - 2}
                                           : NO_TEXT;
}

struct text json_get_word(struct text object, const char *path)
{
    return json_word(json_get(object, path));
}

static uint32_t read_hex4(const char *digits)
{
    uint32_t value = 0;
    for (int i = 0; i < 4; i++)
        value = value * 16 + (uint32_t)hex_digit(digits[i]);
    return value;
}

static void put_utf8(struct buffer *out, uint32_t point)
{
    static const unsigned char leads[] = {0x00, 0xc0, 0xe0, 0xf0};
    int following = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    buffer_put(out, (char)(leads[following] | point >> (6 * following)));
    while (following--)
        buffer_put(out, (char)(0x80 | (point >> (6 * following) & 0x3f)));
}

/* `rest` starts after "\u". Half a surrogate pair becomes U+FFFD, as in Go. */
static uint32_t take_code_point(struct text *rest)
{
    uint32_t high = read_hex4(rest->data);
    *rest = text_from(*rest, 4);
    if (high < 0xd800 || high > 0xdfff)
        return high;
    uint32_t low = text_starts(*rest, "\\u") ? read_hex4(rest->data + 2) : 0;
    if (high > 0xdbff || low < 0xdc00 || low > 0xdfff)
        return 0xfffd;
    *rest = text_from(*rest, 6);
    return 0x10000 + ((high - 0xd800) << 10) + (low - 0xdc00);
}

void json_unquote(struct buffer *out, struct text value)
{
    static const char names[] = "bfnrt", meanings[] = "\b\f\n\r\t";
    struct text rest = json_word(value);
    for (buffer_append(out, text_cut(&rest, '\\')); rest.size;
         buffer_append(out, text_cut(&rest, '\\'))) {
        char letter = rest.data[0];
        const char *name = strchr(names, letter);
        rest = text_from(rest, 1);
        if (letter == 'u')
            put_utf8(out, take_code_point(&rest));
        else if (name)
            buffer_put(out, meanings[name - names]);
        else
            buffer_put(out, letter);
    }
}

char *json_get_string(struct text object, const char *path)
{
    struct buffer string = {0};
    json_unquote(&string, json_get(object, path));
    for (size_t i = 0; i < string.size; i++)
        if (!string.data[i])
            string.data[i] = '\x1a'; /* ASCII's "substitute" */
    return buffer_take(&string);
}

int64_t json_get_integer(struct text object, const char *path, int64_t otherwise)
{
    int64_t value;
    return text_to_integer(json_get(object, path), &value) ? value : otherwise;
}

bool json_get_bool(struct text object, const char *path)
{
    return text_is(json_get(object, path), "true");
}
