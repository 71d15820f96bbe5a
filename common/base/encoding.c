#include "common/base/encoding.h"

#include <assert.h>
#include <ctype.h>
#include <openssl/evp.h>

void base64_encode(struct buffer *out, struct text bytes)
{
    unsigned char *room = (unsigned char *)buffer_reserve(out, (bytes.size + 2) / 3 * 4);
    int size = EVP_EncodeBlock(room, (const unsigned char *)bytes.data, (int)bytes.size);
    buffer_commit(out, (size_t)size);
}

bool base64_decode(struct buffer *out, struct text text)
{
    /* OpenSSL takes padding anywhere and counts it as data, so that is settled here. */
    AUTO_BUFFER digits = {0};
    size_t padding = 0;
    for (size_t i = 0; i < text.size; i++) {
        char digit = text.data[i];
        if (digit == '\n' || digit == '\r')
            continue;
        if (digit == '=')
            padding++;
        else if (padding || !(isalnum((unsigned char)digit) || digit == '+' || digit == '/'))
            return false;
        buffer_put(&digits, digit);
    }
    if (digits.size % 4 || padding > 2)
        return false;
    unsigned char *room = (unsigned char *)buffer_reserve(out, digits.size);
    int size =
        EVP_DecodeBlock(room, (const unsigned char *)buffer_string(&digits), (int)digits.size);
    buffer_commit(out, size < 0 ? 0 : (size_t)size - padding);
    return size >= 0;
}

void url_encode(struct buffer *out, struct text text)
{
    for (size_t i = 0; i < text.size; i++) {
        unsigned char byte = (unsigned char)text.data[i];
        if (isalnum(byte) || (byte && strchr("-._~", byte)))
            buffer_put(out, (char)byte);
        else
            buffer_printf(out, "%%%02X", byte);
    }
}

int hex_digit(char digit)
{
    int byte = tolower((unsigned char)digit);
    return isdigit(byte) ? byte - '0' : isxdigit(byte) ? byte - 'a' + 10 : -1;
}

bool url_decode(struct buffer *out, struct text text, bool is_query)
{
    for (size_t i = 0; i < text.size; i++) {
        char byte = text.data[i];
        if (byte == '%') {
            int high = i + 2 < text.size ? hex_digit(text.data[i + 1]) : -1;
            int low = high >= 0 ? hex_digit(text.data[i + 2]) : -1;
            if (low < 0 || high + low == 0)
                return false;
            byte = (char)(high * 16 + low);
            i += 2;
        } else if (byte == '+' && is_query) {
            byte = ' ';
        }
        buffer_put(out, byte);
    }
    return true;
}

/* The length of the character that a byte from 0xc2 to 0xf4 starts. */
static size_t utf8_length(unsigned char lead)
{
    return lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
}

static bool is_continuation(unsigned char byte)
{
    return (byte & 0xc0) == 0x80;
}

size_t utf8_decode(struct text text, uint32_t *point)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    assert(text.size);
    const unsigned char *bytes = (const unsigned char *)text.data;
    *point = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    size_t length = utf8_length(bytes[0]);
    if (bytes[0] < 0xc2 || bytes[0] > 0xf4 || length > text.size)
        return 0;
    *point &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if (!is_continuation(bytes[i]))
            return 0;
        *point = *point << 6 | (bytes[i] & 0x3f);
    }
    bool is_surrogate = *point >= 0xd800 && *point <= 0xdfff;
    return *point >= least[length] && *point <= 0x10ffff && !is_surrogate ? length : 0;
}

struct text utf8_truncate(struct text text, size_t size)
{
    text.size = MIN(text.size, size);
    for (size_t held = 1; held <= MIN(text.size, 3); held++) {
        unsigned char byte = (unsigned char)text.data[text.size - held];
        if (is_continuation(byte))
            continue;
        if (byte >= 0xc2 && byte <= 0xf4 && utf8_length(byte) > held)
            text.size -= held;
        break;
    }
    return text;
}

char *shell_quote(const char *word)
{
    const char *plain = word;
    while (*plain && (isalnum((unsigned char)*plain) || strchr("+,-./:@_", *plain)))
        plain++;
    if (*word && !*plain)
        return string_copy(word);
    struct buffer quoted = {0};
    buffer_put(&quoted, '\'');
    for (; *word; word++) {
        if (*word == '\'')
            buffer_add(&quoted, "'\\''");
        else
            buffer_put(&quoted, *word);
    }
    buffer_put(&quoted, '\'');
    return buffer_take(&quoted);
}
