/* Documents that lie inside a string: a last-applied annotation, Helm values, a quoted patch. */
#include "common/base/encoding.h"
#include "common/json/yaml.h"
#include "tape/redaction/names.h"
#include "tape/redaction/parts.h"
#include "tape/redaction/spans.h"

#include <openssl/evp.h>

bool embedded_is_named_by(struct text annotation)
{
    return text_contains(annotation, "applied") || text_contains(annotation, "original");
}

bool embedded_read_json(struct text text, struct buffer *out)
{
    struct error ignored;
    text = text_trim(text);
    if ((!text_starts(text, "{") && !text_starts(text, "[")) || !json_validate(&text, &ignored))
        return false;
    json_compact(out, text);
    return true;
}

/* With anchors, a few lines may expand to megabytes. */
static bool may_have_anchor(struct text text)
{
    for (size_t i = 0; i + 1 < text.size; i++) {
        unsigned char before = i ? (unsigned char)text.data[i - 1] : ' ';
        unsigned char next = (unsigned char)text.data[i + 1];
        if (text.data[i] == '&' && !isalnum(before) && before != '>' && before != '&' &&
            (isalnum(next) || next == '_' || next == '-'))
            return true;
    }
    return false;
}

static bool add_document(void *array, struct text json, struct error *error)
{
    if (json_kind(json) == JSON_NULL)
        return true;
    if (json_kind(json) != JSON_OBJECT && json_kind(json) != JSON_ARRAY)
        return fail(error, "it is plain text");
    json_comma(array);
    buffer_append(array, json);
    return true;
}

bool embedded_read_yaml(struct text text, struct buffer *out)
{
    struct error ignored;
    buffer_put(out, '[');
    if (may_have_anchor(text) || !yaml_each_document("", text, add_document, out, &ignored))
        return false;
    buffer_put(out, ']');
    return true;
}

/* The key that ends `before`, if the colon between it and `after` is one of YAML, of JSON, or of a
 * structure as Go prints it, and not one of a sentence. */
static struct text key_at_colon(struct text before, struct text after)
{
    struct text named = trim_end(before, "\"'\\ ");
    struct text lead = named;
    while (lead.size && is_word_byte(lead.data[lead.size - 1]))
        lead.size--;
    struct text key = skip_any(text_from(named, lead.size), "-");
    if (text_starts(after, "[") || text_starts(after, " []"))
        return key;
    if (named.size == before.size && after.size && !isspace((unsigned char)after.data[0]) &&
        after.data[0] != '\\')
        return NO_TEXT;
    lead = trim_end(lead, "\"'\\ \t-");
    bool starts_entry = !lead.size || text_ends(lead, "\n") || text_ends(lead, "\\n") ||
                        text_ends(lead, "{") || text_ends(lead, ",");
    return starts_entry ? key : NO_TEXT;
}

static bool names_kind(struct text value, const char *kind)
{
    return text_starts(skip_any(value, " \\\"'"), kind);
}

/* Whether what follows a colon is a mapping, or may be one on the lines below. */
static bool opens_mapping(struct text after)
{
    struct text value = skip_any(head(after, WINDOW), BLANKS);
    return starts_with_any(value, "\r\n#&{") || text_starts(value, "[{");
}

bool embedded_has_nested_credential(struct text text)
{
    for (const char *colon = text.data;
         (colon = memchr(colon, ':', (size_t)(text.data + text.size - colon))); colon++) {
        struct text before = {text.data, (size_t)(colon - text.data)};
        struct text after = text_from(text, before.size + 1);
        struct name_sense sense = name_read(key_at_colon(before, after));
        if (sense.suspicion == SUSPICION_NONE && !sense.is_pair_name)
            continue;
        if (sense.suspicion != SUSPICION_NONE && opens_mapping(after))
            return true;
        struct text given = first_word(skip_any(head(after, WINDOW), BLANKS QUOTES));
        if (sense.is_pair_name && name_read(given).mentions_credential)
            return true;
    }
    return false;
}

bool embedded_has_manifest(struct text text, bool or_values)
{
    for (const char *colon = text.data;
         (colon = memchr(colon, ':', (size_t)(text.data + text.size - colon))); colon++) {
        struct text before = {text.data, (size_t)(colon - text.data)};
        struct text after = text_from(text, before.size + 1);
        struct text key = key_at_colon(before, after);
        if (text_is(key, "stringData") || (text_is(key, "kind") && names_kind(after, "Secret")))
            return true;
        if (!or_values || !key.size)
            continue;
        enum topic topic = name_read(key).topic;
        if (topic == TOPIC_ENVIRONMENT || topic == TOPIC_COMMAND || topic == TOPIC_SCRIPT ||
            (topic == TOPIC_CONFIGMAP && opens_mapping(after)) ||
            (text_is(key, "kind") && names_kind(after, "ConfigMap")) ||
            text_is(key, "op")) /* of a JSON patch */
            return true;
    }
    return false;
}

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
