#include "cel/compiler/lexer.h"

#include "common/base/encoding.h"

#include <ctype.h>
#include <math.h>

/* The byte at `index`, or 0 past the end. */
static int at(struct text text, size_t index)
{
    return index < text.size ? (unsigned char)text.data[index] : 0;
}

static size_t skip_digits(struct text text, size_t index)
{
    while (isdigit(at(text, index)))
        index++;
    return index;
}

/* Moves `rest` past a number. Returns why it is not valid, or NULL. */
static const char *read_number(struct text *rest, struct cel_value *value)
{
    struct text text = *rest;
    bool is_hexadecimal = text_starts(text, "0x") && isxdigit(at(text, 2));
    size_t whole = skip_digits(text, 0), end = whole;
    if (at(text, end) == '.' && isdigit(at(text, end + 1)))
        end = skip_digits(text, end + 1);
    size_t exponent = end + 1 + (at(text, end + 1) == '+' || at(text, end + 1) == '-');
    if (tolower(at(text, end)) == 'e' && isdigit(at(text, exponent)))
        end = skip_digits(text, exponent);
    if (end > whole) {
        AUTO_FREE char *string = text_copy((struct text){text.data, end});
        *value = CEL_VALUE(CEL_DOUBLE, .real = strtod(string, NULL));
        *rest = text_from(text, end);
        return isinf(value->real) ? "invalid double literal" : NULL;
    }
    uint64_t natural = 0;
    bool fits = is_hexadecimal || cel_read_unsigned((struct text){text.data, end}, &natural);
    if (is_hexadecimal) {
        for (end = 2; isxdigit(at(text, end)); end++) {
            fits &= natural >> 60 == 0;
            natural = natural << 4 | (uint64_t)hex_digit(text.data[end]);
        }
    }
    bool is_unsigned = tolower(at(text, end)) == 'u';
    *value = CEL_VALUE(is_unsigned ? CEL_UINT : CEL_INT, .natural = natural);
    *rest = text_from(text, end + is_unsigned);
    return fits ? NULL : is_unsigned ? "invalid uint literal" : "invalid int literal";
}

/* Reads what follows a backslash, and appends its meaning. */
static bool read_escape(struct text *rest, struct buffer *out, bool is_bytes)
{
    static const char letters[] = "abfnrtv\\'\"`?", meanings[] = "\a\b\f\n\r\t\v\\'\"`?";
    int letter = at(*rest, 0);
    const char *known = memchr(letters, letter, sizeof letters - 1);
    bool is_octal = letter >= '0' && letter <= '3';
    *rest = text_from(*rest, !is_octal);
    if (known) {
        buffer_put(out, meanings[known - letters]);
        return true;
    }
    size_t count = is_octal ? 3 : tolower(letter) == 'x' ? 2 : letter == 'u' ? 4 : 8;
    if (count > 3 && (is_bytes || tolower(letter) != 'u'))
        return false;
    uint32_t point = 0, base = is_octal ? 8 : 16;
    for (size_t i = 0; i < count; i++) {
        uint32_t digit = (uint32_t)hex_digit((char)at(*rest, i));
        if (digit >= base)
            return false;
        point = point * base + digit;
    }
    *rest = text_from(*rest, count);
    if (point > 0x10ffff || (point >= 0xd800 && point < 0xe000))
        return false;
    if (is_bytes)
        buffer_put(out, (char)point);
    else
        cel_spell_point(out, point);
    return true;
}

static bool starts_string(struct text text)
{
    size_t size = tolower(at(text, 0)) == 'b';
    size += tolower(at(text, size)) == 'r';
    return at(text, size) == '"' || at(text, size) == '\'';
}

static const char *read_string(struct unit *unit, struct text *rest, struct cel_value *value)
{
    bool is_bytes = text_skip_caseless(rest, "b"), is_raw = text_skip_caseless(rest, "r");
    char mark = rest->data[0], quote[4] = {mark, mark, mark};
    if (!text_starts(*rest, quote))
        quote[1] = '\0';
    text_skip(rest, quote);
    AUTO_BUFFER out = {0};
    while (!text_skip(rest, quote)) {
        char letter = (char)at(*rest, 0);
        if (!rest->size || (!quote[1] && (letter == '\n' || letter == '\r')))
            return "Syntax error: the string does not end";
        *rest = text_from(*rest, 1);
        if (letter == '\r') {
            text_skip(rest, "\n");
            buffer_put(&out, '\n');
        } else if (letter != '\\' || is_raw) {
            buffer_put(&out, letter);
        } else if (!read_escape(rest, &out, is_bytes)) {
            return "Syntax error: the string has an escape that is not valid";
        }
    }
    *value = CEL_VALUE(is_bytes ? CEL_BYTES : CEL_STRING,
                       .text = cel_keep(&unit->constants.arena, &out));
    return NULL;
}

static enum token_kind read_word(struct text *rest, struct cel_value *value)
{
    struct text word = {rest->data, 0};
    while (isalnum(at(*rest, word.size)) || at(*rest, word.size) == '_')
        word.size++;
    *rest = text_from(*rest, word.size);
    *value = text_is(word, "null") ? CEL_VALUE(CEL_NULL) : cel_bool(text_is(word, "true"));
    return text_in_list(word, "true,false,null") ? TOKEN_CONSTANT
           : text_is(word, "in")                 ? TOKEN_SIGN
                                                 : TOKEN_WORD;
}

static const char *read_sign(struct unit *unit, struct text *rest)
{
    TEXT_EACH (sign, TEXT("== != <= >= && || < > ! ? : + - * / % . , ( ) [ ] { }"), ' ') {
        if (rest->size >= sign.size && text_equal((struct text){rest->data, sign.size}, sign)) {
            *rest = text_from(*rest, sign.size);
            return NULL;
        }
    }
    uint32_t point;
    return cel_printf(&unit->constants.arena, "Syntax error: token recognition error at: '%.*s'",
                      (int)cel_next_point(*rest, &point), rest->data);
}

static struct text skip_space(struct text rest)
{
    for (;;) {
        if (text_starts(rest, "//"))
            while (rest.size && rest.data[0] != '\n')
                rest = text_from(rest, 1);
        if (!isspace(at(rest, 0)) || at(rest, 0) == '\v')
            return rest;
        rest = text_from(rest, 1);
    }
}

struct token lexer_read(struct unit *unit, size_t offset)
{
    struct text rest = skip_space(text_from(unit->source, offset));
    struct token token = {.kind = TOKEN_CONSTANT, .text = rest};
    const char *problem = NULL;
    if (!rest.size) {
        token.kind = TOKEN_END;
    } else if (isdigit(at(rest, at(rest, 0) == '.'))) {
        problem = read_number(&rest, &token.value);
    } else if (starts_string(rest)) {
        problem = read_string(unit, &rest, &token.value);
    } else if (isalpha(at(rest, 0)) || at(rest, 0) == '_') {
        token.kind = read_word(&rest, &token.value);
    } else {
        token.kind = TOKEN_SIGN;
        problem = read_sign(unit, &rest);
    }
    token.text.size -= rest.size;
    if (problem) {
        token.kind = TOKEN_INVALID;
        unit_complain(unit, (size_t)(token.text.data - unit->source.data), "%s", problem);
    }
    return token;
}
