/* Finds base64, percent-encoding and quoted lines anywhere in a text. Each part is decoded once. */
#include "common/base/encoding.h"
#include "tape/redaction/parts.h"
#include "tape/redaction/spans.h"

#include <openssl/evp.h>

enum { SHORTEST_BASE64 = 16, SHORTEST_COMPRESSED = 40, LONGEST_CHARACTER = 4 };

#define GZIP_START "H4sI"

/* Base64 */

/* Whether the first few digits of `text` are base64 of text, and not of other bytes. */
static bool starts_encoded_text(struct text text)
{
    if (text.size < SHORTEST_BASE64 || !consists_of(head(text, SHORTEST_BASE64), "+/"))
        return false;
    unsigned char bytes[SHORTEST_BASE64];
    int size = EVP_DecodeBlock(bytes, (const unsigned char *)text.data, SHORTEST_BASE64);
    struct text rest = {(const char *)bytes, (size_t)MAX(size, 0)};
    while (rest.size >= LONGEST_CHARACTER) {
        uint32_t point;
        size_t length = utf8_decode(rest, &point);
        if (!length || (point < ' ' && !isspace((int)point)))
            return false;
        rest = text_from(rest, length);
    }
    return true;
}

/* Of either alphabet. */
static struct text leading_digits(struct text text)
{
    size_t size = 0;
    while (size < text.size && consists_of(head(text_from(text, size), 1), "+/-_"))
        size++;
    return head(text, size);
}

/* The digits on the line that `rest` goes on with, if that line has nothing else. */
static struct text wrapped_digits(struct text rest)
{
    if (!text_skip(&rest, "\\n") && !starts_with_any(rest, "\r\n"))
        return NO_TEXT;
    struct text digits = leading_digits(skip_any(rest, SPACES));
    struct text tail = skip_any(after(rest, digits), "=");
    return !tail.size || starts_with_any(tail, "\r\n\\" QUOTES) ? digits : NO_TEXT;
}

/* Returns the base64 with which `text` starts, and appends what it stands for. */
static struct text read_base64(struct text text, struct buffer *decoded)
{
    AUTO_BUFFER digits = {0};
    struct text rest = text;
    for (struct text line = leading_digits(text); line.size; line = wrapped_digits(rest)) {
        buffer_append(&digits, line);
        rest = after(text, line);
        if (line.size < SHORTEST_BASE64)
            break;
    }
    for (size_t i = 0; i < digits.size; i++)
        if (is_one_of(digits.data[i], "-_"))
            digits.data[i] = digits.data[i] == '-' ? '+' : '/';
    /* It may be cut short, or have no padding. */
    buffer_truncate(&digits, digits.size - (digits.size % 4 == 1));
    while (digits.size % 4)
        buffer_put(&digits, '=');
    base64_decode(decoded, buffer_text(&digits));
    return between(text.data, skip_any(rest, "=").data);
}

/* Percent-encoding */

static bool starts_with_escape(struct text text)
{
    return text.size >= 3 && text.data[0] == '%' && hex_digit(text.data[1]) >= 0 &&
           hex_digit(text.data[2]) >= 0;
}

/* The part of `text` that has the escape at `escape`: a parameter of a URL, or a data URL's data.
 */
static struct text escaped_part(struct text text, const char *escape)
{
    const char *start = escape;
    while (start > text.data && !is_one_of(start[-1], SPACES "\",?=&"))
        start--;
    return until_any(between(start, text.data + text.size), SPACES "\"");
}

/* A "%" that starts no escape stays, as in a message that is cut short. */
static void decode_escapes(struct text text, struct buffer *decoded)
{
    while (text.size) {
        struct text piece = head(text, starts_with_escape(text) ? 3 : 1);
        if (!url_decode(decoded, piece, false))
            buffer_append(decoded, piece);
        text = after(text, piece);
    }
}

/* Backslashes */

/* The character that an escape such as "\u0022" at the start of `text` spells; or -1. */
static int ascii_escape(struct text text)
{
    if (!text_skip(&text, "\\u00") || text.size < 2)
        return -1;
    int high = hex_digit(text.data[0]);
    int low = hex_digit(text.data[1]);
    return high < 0 || high > 7 || low < 0 ? -1 : high * 16 + low;
}

/* Returns the string that has the escape at `escape`, as far as its line goes, and appends what it
 * spells. The search reads escaped quotes, but not lines or a structure. */
static struct text read_quoted(struct text text, const char *escape, struct buffer *decoded)
{
    const char *start = escape;
    while (start > text.data && start[-1] != '\n' &&
           !(start[-1] == '"' && !text_ends(between(text.data, start), "\\\"")))
        start--;
    struct text rest = between(start, text.data + text.size);
    while (rest.size && (rest.data <= escape || !starts_with_any(rest, "\"\n"))) {
        int spelled = ascii_escape(rest);
        if (spelled >= 0) {
            buffer_put(decoded, (char)spelled);
            rest = text_from(rest, strlen("\\u0022"));
        } else if (text_skip(&rest, "\\n")) {
            buffer_put(decoded, '\n');
        } else {
            bool is_escaped = text_starts(rest, "\\\"") || text_starts(rest, "\\\\");
            buffer_put(decoded, rest.data[is_escaped]);
            rest = text_from(rest, is_escaped ? 2 : 1);
        }
    }
    return between(start, rest.data);
}

/* Reading */

static bool is_secret(const struct decoder *decoder, struct text part, struct text decoded)
{
    if (text_starts(part, GZIP_START))
        return decoder->masks_compressed && part.size > SHORTEST_COMPRESSED;
    return decoder->is_secret(decoder->context, decoded);
}

/* Passes over a run of letters and digits, an escape such as "\t", or one other byte. */
static struct text skip_token(struct text text)
{
    if (text_starts(text, "\\") && starts_with_any(text_from(text, 1), "rt"))
        return text_from(text, 2);
    size_t size = 0;
    while (size < text.size && isalnum((unsigned char)text.data[size]))
        size++;
    return text_from(text, MAX(size, 1));
}

bool encoded_may_be_in(struct text text)
{
    size_t run = 0;
    for (size_t i = 0; i < text.size; i++) {
        char byte = text.data[i];
        run = isalnum((unsigned char)byte) || byte == '+' || byte == '/' ? run + 1 : 0;
        if (run == SHORTEST_BASE64 || byte == '%' || byte == '\\')
            return true;
    }
    return false;
}

bool encoded_mask(const struct decoder *decoder, struct text text, struct buffer *out)
{
    struct rewrite rewrite = {.source = text, .out = out};
    struct text undecoded = text; /* no part before it is looked at again */
    struct text rest = text;
    while (rest.size) {
        struct text part = NO_TEXT;
        AUTO_BUFFER decoded = {0};
        if (starts_with_escape(rest)) {
            part = escaped_part(undecoded, rest.data);
            decode_escapes(part, &decoded);
        } else if (text_starts(rest, "\\n") || ascii_escape(rest) >= 0) {
            part = read_quoted(undecoded, rest.data, &decoded);
        } else if (text_starts(rest, GZIP_START) || starts_encoded_text(rest)) {
            part = read_base64(rest, &decoded);
        }
        if (!part.size) {
            rest = skip_token(rest);
            continue;
        }
        if (is_secret(decoder, part, buffer_text(&decoded)))
            mask_text(decoder->masker, part, rewrite_replace(&rewrite, part));
        rest = after(text, part);
        undecoded = rest;
    }
    return rewrite_finish(&rewrite);
}
