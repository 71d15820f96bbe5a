#include "common/encoding.h"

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
