#include "common/json/scan.h"

#include "common/encoding.h"

#include <ctype.h>
#include <endian.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

static const char *skip_space(const char *at, const char *end)
{
    while (at < end && *at <= ' ' && (*at == ' ' || *at == '\n' || *at == '\t' || *at == '\r'))
        at++;
    return at;
}

/* The first quote, backslash or control character. Most strings are too short to repay a call, so
 * this looks at eight bytes at a time: a byte from which too much is taken gains its top bit. */
static inline const char *find_special(const char *at, const char *end)
{
    const uint64_t ones = UINT64_MAX / 0xff;
    for (uint64_t word; end - at >= (ptrdiff_t)sizeof word; at += sizeof word) {
        memcpy(&word, at, sizeof word);
        word = le64toh(word);
        uint64_t taken =
            ((word ^ ones * '"') - ones) | ((word ^ ones * '\\') - ones) | (word - ones * ' ');
        uint64_t found = taken & ~word & ones * 0x80;
        if (found)
            return at + __builtin_ctzll(found) / 8;
    }
    while (at < end && *at != '"' && *at != '\\' && (unsigned char)*at >= ' ')
        at++;
    return at;
}

/* Validation */

struct checker {
    const char *at, *end;
    const char *problem;
};

static bool refuse(struct checker *checker, const char *problem)
{
    checker->problem = checker->at < checker->end ? problem : "unexpected end of JSON input";
    return false;
}

static bool accept_byte(struct checker *checker, char byte)
{
    bool found = checker->at < checker->end && *checker->at == byte;
    checker->at += found;
    return found;
}

static inline bool accept_token(struct checker *checker, char byte)
{
    checker->at = skip_space(checker->at, checker->end);
    return accept_byte(checker, byte);
}

static bool check_digits(struct checker *checker)
{
    const char *start = checker->at;
    while (checker->at < checker->end && isdigit((unsigned char)*checker->at))
        checker->at++;
    return checker->at > start || refuse(checker, "invalid character looking for a value");
}

static bool check_number(struct checker *checker)
{
    accept_byte(checker, '-');
    if (!accept_byte(checker, '0') && !check_digits(checker))
        return false;
    if (accept_byte(checker, '.') && !check_digits(checker))
        return false;
    if (!accept_byte(checker, 'e') && !accept_byte(checker, 'E'))
        return true;
    if (!accept_byte(checker, '+'))
        accept_byte(checker, '-');
    return check_digits(checker);
}

static bool check_escape(struct checker *checker)
{
    if (accept_byte(checker, 'u')) {
        for (int i = 0; i < 4; i++, checker->at++)
            if (checker->at == checker->end || hex_digit(*checker->at) < 0)
                return refuse(checker, "invalid \\u escape in a string");
        return true;
    }
    if (checker->at == checker->end || !*checker->at || !strchr("\"\\/bfnrt", *checker->at))
        return refuse(checker, "invalid escape in a string");
    checker->at++;
    return true;
}

static bool check_string(struct checker *checker)
{
    do {
        checker->at = find_special(checker->at, checker->end);
        if (accept_byte(checker, '"'))
            return true;
        if (!accept_byte(checker, '\\'))
            return refuse(checker, "control character in a string");
    } while (check_escape(checker));
    return false;
}

static bool check_value(struct checker *checker, int depth);

static bool check_container(struct checker *checker, char closer, int depth)
{
    if (depth > JSON_DEEPEST)
        return refuse(checker, "nested more than 256 levels deep");
    if (accept_token(checker, closer))
        return true;
    do {
        if (closer == '}') {
            if (!accept_token(checker, '"'))
                return refuse(checker, "invalid character looking for an object key");
            if (!check_string(checker))
                return false;
            if (!accept_token(checker, ':'))
                return refuse(checker, "invalid character after an object key");
        }
        if (!check_value(checker, depth))
            return false;
    } while (accept_token(checker, ','));
    return accept_token(checker, closer) || refuse(checker, "invalid character after a value");
}

static bool check_value(struct checker *checker, int depth)
{
    if (accept_token(checker, '"'))
        return check_string(checker);
    if (accept_byte(checker, '{'))
        return check_container(checker, '}', depth + 1);
    if (accept_byte(checker, '['))
        return check_container(checker, ']', depth + 1);
    struct text rest = {checker->at, (size_t)(checker->end - checker->at)};
    if (!text_skip(&rest, "true") && !text_skip(&rest, "false") && !text_skip(&rest, "null"))
        return check_number(checker);
    checker->at = rest.data;
    return true;
}

bool json_take(struct text *rest, struct text *value, struct error *error)
{
    const char *data = rest->data ? rest->data : "", *end = data + rest->size;
    const char *start = skip_space(data, end);
    struct checker checker = {start, end, NULL};
    bool ok = check_value(&checker, 0);
    *value = (struct text){start, (size_t)(checker.at - start)};
    const char *after = ok ? skip_space(checker.at, end) : checker.at;
    *rest = (struct text){after, (size_t)(end - after)};
    return ok || fail(error, "%s", checker.problem);
}

bool json_validate(struct text *text, struct error *error)
{
    struct text rest = *text;
    return json_take(&rest, text, error) &&
           (!rest.size || fail(error, "invalid character after the top-level value"));
}

/* Walking valid JSON */

static inline const char *skip_string(const char *at, const char *end)
{
    at = find_special(at + 1, end);
    while (end - at > 1 && *at != '"')
        at = find_special(at + (*at == '\\' ? 2 : 1), end);
    return at < end ? at + 1 : end;
}

/* How far the search for the end of an object or an array has come. */
struct descent {
    const char *at;
    int depth;
    bool in_string;
};

#ifdef __SSE2__
static unsigned places_of(__m128i block, char byte)
{
    return (unsigned)_mm_movemask_epi8(_mm_cmpeq_epi8(block, _mm_set1_epi8(byte)));
}

/* Passes 16 bytes, with a bit of each mask for each, or stops after the closing bracket. */
static void pass_block(struct descent *self)
{
    __m128i block = _mm_loadu_si128((const __m128i *)self->at);
    unsigned escaped = 0;
    for (unsigned left = places_of(block, '\\'); left; left &= (left - 1) & ~escaped)
        escaped |= (left & -left) << 1;
    /* A byte is inside a string if an odd number of quotes lead up to it. */
    unsigned inside = (places_of(block, '"') & ~escaped) ^ self->in_string;
    inside ^= inside << 1;
    inside ^= inside << 2;
    inside ^= inside << 4;
    inside ^= inside << 8;
    __m128i folded = _mm_or_si128(block, _mm_set1_epi8('[' ^ '{'));
    unsigned openers = places_of(folded, '{'), closers = places_of(folded, '}');
    for (unsigned left = (openers | closers) & ~inside; left; left &= left - 1) {
        self->depth += left & -left & openers ? 1 : -1;
        if (!self->depth) {
            self->at += __builtin_ctz(left) + 1;
            return;
        }
    }
    self->in_string = inside >> 15 & 1;
    self->at += sizeof block + (escaped >> 16);
}
#endif

static const char *skip_container(const char *at, const char *end)
{
    struct descent self = {at + 1, 1, false};
#ifdef __SSE2__
    while (self.depth && end - self.at > (ptrdiff_t)sizeof(__m128i))
        pass_block(&self);
#endif
    while (self.depth && self.at < end) {
        char byte = *self.at++;
        if (byte == '"')
            self.in_string = !self.in_string;
        else if (self.in_string)
            self.at += byte == '\\' && self.at < end;
        else
            self.depth += (byte == '{' || byte == '[') - (byte == '}' || byte == ']');
    }
    return self.at;
}

static const char *skip_value(const char *at, const char *end)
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
static const char *step_to_value(struct json_cursor *cursor)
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
    TEXT_EACH (key, text_of(path), '.')
        object = seek_member(object, key);
    return first_value(object);
}

struct text json_find(struct text array, const char *key, const char *wanted)
{
    JSON_ELEMENTS (element, array)
        if (text_is(json_get_word(element.value, key), wanted))
            return element.value;
    return NO_TEXT;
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
