#include "cel/values/spelling.h"

#include "common/base/encoding.h"

#include <assert.h>
#include <ctype.h>
#include <math.h>
#include <stdio.h>

void cel_spell_double(struct buffer *out, double number, char format)
{
    if (!isfinite(number)) {
        buffer_add(out, isnan(number) ? "NaN" : number > 0 ? "+Inf" : "-Inf");
        return;
    }
    char scientific[32];
    int decimals = -1;
    do
        snprintf(scientific, sizeof scientific, "%.*e", ++decimals % 17, number);
    while (strtod(scientific, NULL) != number);
    int exponent = (int)strtol(strchr(scientific, 'e') + 1, NULL, 10);
    if (format == 'g' && (exponent < -4 || exponent >= 6))
        buffer_add(out, scientific);
    else
        buffer_printf(out, "%.*f", MAX(decimals - exponent, 0), number);
}

size_t cel_next_point(struct text string, uint32_t *point)
{
    size_t size = utf8_decode(string, point);
    if (!size)
        *point = 0xfffd;
    return MAX(size, 1);
}

size_t cel_count_points(struct text string)
{
    size_t count = 0;
    for (size_t i = 0; i < string.size; i++)
        count += (string.data[i] & 0xc0) != 0x80;
    return count;
}

void cel_spell_point(struct buffer *out, uint32_t point)
{
    static const unsigned char leads[] = {0x00, 0xc0, 0xe0, 0xf0};
    int more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    buffer_put(out, (char)(leads[more] | point >> 6 * more));
    while (more--)
        buffer_put(out, (char)(0x80 | (point >> 6 * more & 0x3f)));
}

void cel_spell_quoted(struct buffer *out, struct text string)
{
    static const char special[] = "\a\b\f\n\r\t\v\\\"", letters[] = "abfnrtv\\\"";
    buffer_put(out, '"');
    while (string.size) {
        uint32_t point;
        size_t size = utf8_decode(string, &point);
        const char *found = memchr(special, string.data[0], sizeof special - 1);
        if (found)
            buffer_printf(out, "\\%c", letters[found - special]);
        else if (!size || point < ' ' || point == 0x7f)
            buffer_printf(out, "\\x%02x", (unsigned char)string.data[0]);
        else if (point >= 0x80 && point <= 0xa0)
            buffer_printf(out, "\\u%04x", point);
        else
            buffer_append(out, (struct text){string.data, size});
        string = text_from(string, MAX(size, 1));
    }
    buffer_put(out, '"');
}

void cel_spell_time(struct buffer *out, struct cel_time time)
{
    int digits = time.nanos ? 9 : 0;
    for (int32_t rest = time.nanos; rest && rest % 10 == 0; rest /= 10)
        digits--;
    struct timestamp local = {time.seconds + time.offset, time.nanos};
    buffer_add(out, timestamp_format(local, digits).text);
    if (!time.offset)
        return;
    int minutes = abs(time.offset) / 60;
    buffer_truncate(out, out->size - 1);
    buffer_printf(out, "%c%02d:%02d", time.offset < 0 ? '-' : '+', minutes / 60, minutes % 60);
}

/* Removes the digits that start `text`, and returns them. */
static struct text take_digits(struct text *text)
{
    struct text digits = {text->data, 0};
    while (digits.size < text->size && isdigit((unsigned char)text->data[digits.size]))
        digits.size++;
    *text = text_from(*text, digits.size);
    return digits;
}

bool cel_read_unsigned(struct text text, uint64_t *number)
{
    struct text digits = take_digits(&text);
    *number = 0;
    for (size_t i = 0; i < digits.size; i++)
        if (__builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, digits.data[i] - '0', number))
            return false;
    return digits.size && !text.size;
}

static const struct unit {
    const char *symbols, *words, *stem;
    nanoseconds length;
} units[] = {
    {"ns", "ns", "nano", 1},
    {"us,\u00b5s,\u03bcs", "us,\u00b5s", "micro", 1000},
    {"ms", "ms", "milli", MILLISECOND},
    {"s", "s", "sec", SECOND},
    {"m", "m", "min", MINUTE},
    {"h", "h,hr", "hour", 60 * MINUTE},
    {"", "d", "day", 24 * 60 * MINUTE},
    {"", "w,wk", "week", 7 * 24 * 60 * MINUTE},
};

/* Removes a number and its unit from the front of `text`, and adds them to `sum`. */
static bool take_term(struct text *text, __int128 *sum)
{
    struct text whole = take_digits(text), fraction = NO_TEXT;
    if (text_skip(text, "."))
        fraction = take_digits(text);
    uint64_t count = 0;
    if (whole.size ? !cel_read_unsigned(whole, &count) : !fraction.size)
        return false;
    struct text symbol = {text->data, 0};
    for (; text->size && !strchr(".0123456789", text->data[0]); symbol.size++)
        *text = text_from(*text, 1);
    ARRAY_EACH (unit, units) {
        if (!symbol.size || !text_in_list(symbol, unit->symbols))
            continue;
        double digits = 0, scale = 1;
        for (size_t i = 0; i < MIN(fraction.size, 18); i++, scale *= 10)
            digits = digits * 10 + (fraction.data[i] - '0');
        *sum += (__int128)count * unit->length;
        *sum += (int64_t)(digits * ((double)unit->length / scale));
        return true;
    }
    return false;
}

bool cel_read_duration(struct text text, nanoseconds *duration)
{
    bool is_negative = text_skip(&text, "-");
    if (!is_negative)
        text_skip(&text, "+");
    __int128 sum = 0;
    if (!text_is(text, "0")) {
        do
            if (!take_term(&text, &sum) || sum > (__int128)INT64_MAX + is_negative)
                return false;
        while (text.size);
    }
    *duration = (nanoseconds)(is_negative ? -sum : sum);
    return true;
}

bool cel_read_schema_duration(struct text text, nanoseconds *duration)
{
    if (cel_read_duration(text, duration))
        return true;
    bool has_any = false;
    uint64_t sum = 0;
    while (text.size) {
        struct text digits = take_digits(&text);
        if (!digits.size) {
            text = text_from(text, 1);
            continue;
        }
        while (text.size && isspace((unsigned char)text.data[0]))
            text = text_from(text, 1);
        AUTO_BUFFER word = {0};
        for (; text.size && (isalpha((unsigned char)text.data[0]) || text.data[0] & 0x80);
             text = text_from(text, 1))
            buffer_put(&word, (char)tolower((unsigned char)text.data[0]));
        uint64_t count;
        if (!cel_read_unsigned(digits, &count))
            return false;
        ARRAY_EACH (unit, units) {
            if (word.size && (text_in_list(buffer_text(&word), unit->words) ||
                              text_starts(buffer_text(&word), unit->stem))) {
                sum += count * (uint64_t)unit->length;
                has_any = true;
            }
        }
    }
    *duration = (nanoseconds)sum;
    return has_any;
}

bool cel_read_time(struct text text, struct cel_time *time)
{
    struct timestamp moment;
    if (!timestamp_parse(text, &moment))
        return false;
    *time = (struct cel_time){moment.seconds, moment.nanos, 0};
    if (text_ends(text, "Z"))
        return true;
    assert(text.size > 6);
    const char *zone = text.data + text.size - 6;
    int minutes =
        (zone[1] - '0') * 600 + (zone[2] - '0') * 60 + (zone[4] - '0') * 10 + zone[5] - '0';
    time->offset = 60 * (zone[0] == '-' ? -minutes : minutes);
    return zone[3] == ':';
}

bool cel_read_date(struct text text, struct cel_time *time)
{
    char midnight[32];
    if (text.size != 10)
        return false;
    snprintf(midnight, sizeof midnight, "%.10sT00:00:00Z", text.data);
    return cel_read_time(text_of(midnight), time);
}

bool cel_is_date_time(struct text text)
{
    AUTO_BUFFER upper = {0};
    for (size_t i = 0; i < text.size; i++)
        buffer_put(&upper, (char)toupper((unsigned char)text.data[i]));
    struct cel_time time;
    return cel_read_time(buffer_text(&upper), &time);
}

bool cel_is_uuid(struct text text)
{
    for (int i = 0; i < 32; i++, text = text_from(text, 1)) {
        if (i >= 8 && i <= 20 && i % 4 == 0)
            text_skip(&text, "-");
        if (!text.size || hex_digit(text.data[0]) < 0)
            return false;
    }
    return !text.size;
}

bool cel_is_base64(struct text text)
{
    AUTO_BUFFER bytes = {0};
    return text.size && !text_contains(text, "\n") && !text_contains(text, "\r") &&
           base64_decode(&bytes, text);
}
