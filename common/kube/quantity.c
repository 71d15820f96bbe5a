#include "common/kube/quantity.h"

#include "common/json/scan.h"

#include <ctype.h>
#include <stdio.h>

static const char *const decimal_suffixes[] = {"n", "u", "m", "", "k", "M", "G", "T", "P", "E"};
static const char *const binary_suffixes[] = {"", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"};
#define LARGEST (INT64_MAX * QUANTITY_ONE)

/* digits * 10^tens * 1024^kibis, in billionths */
struct parts {
    quantity digits;
    int64_t tens;
    size_t kibis;
    bool dropped_digits;
    enum quantity_style style;
};

static bool take_digits(struct text *text, struct parts *parts)
{
    bool any = false, in_fraction = false;
    for (; text->size; *text = text_from(*text, 1)) {
        char digit = text->data[0];
        if (digit == '.' && !in_fraction) {
            in_fraction = true;
        } else if (!isdigit((unsigned char)digit)) {
            break;
        } else if (parts->digits < LARGEST) {
            parts->digits = parts->digits * 10 + (digit - '0');
            parts->tens -= in_fraction;
            any = true;
        } else {
            parts->tens += !in_fraction;
            parts->dropped_digits |= digit != '0';
        }
    }
    return any;
}

static bool read_suffix(struct text suffix, struct parts *parts)
{
    for (size_t i = 0; i < COUNT(decimal_suffixes); i++) {
        if (text_is(suffix, decimal_suffixes[i])) {
            parts->tens += 3 * (int64_t)i;
            return true;
        }
    }
    for (size_t i = 1; i < COUNT(binary_suffixes); i++) {
        if (text_is(suffix, binary_suffixes[i])) {
            parts->style = QUANTITY_BINARY;
            parts->kibis = i;
            parts->tens += 9;
            return true;
        }
    }
    int64_t exponent;
    if ((!text_skip(&suffix, "e") && !text_skip(&suffix, "E")) ||
        !text_to_integer(suffix, &exponent))
        return false;
    parts->style = QUANTITY_EXPONENT;
    parts->tens += 9 + MAX(MIN(exponent, INT32_MAX), INT32_MIN);
    return true;
}

static quantity divide_up(quantity value, int divisor)
{
    return (value + divisor - 1) / divisor;
}

static quantity multiply_out(struct parts parts)
{
    quantity value = parts.digits + parts.dropped_digits;
    for (; parts.kibis; parts.kibis--) {
        for (; value > 1000 * LARGEST; parts.tens++)
            value = divide_up(value, 10);
        value *= 1024;
    }
    for (; parts.tens < 0 && value > 1; parts.tens++)
        value = divide_up(value, 10);
    for (; parts.tens > 0 && value && value < LARGEST; parts.tens--)
        value *= 10;
    return MIN(value, LARGEST);
}

bool quantity_parse(struct text text, quantity *value, enum quantity_style *style)
{
    struct parts parts = {0};
    bool negative = text_skip(&text, "-");
    if (!negative)
        text_skip(&text, "+");
    if (!take_digits(&text, &parts) || !read_suffix(text, &parts))
        return false;
    *value = negative ? -multiply_out(parts) : multiply_out(parts);
    if (style)
        *style = parts.style;
    return true;
}

struct short_string quantity_format(quantity value, enum quantity_style style)
{
    const char *sign = value < 0 ? "-" : "", *suffix = "";
    value = value < 0 ? -value : value;
    struct short_string exponent;
    size_t step = 0;
    if (style == QUANTITY_BINARY && value >= 1024 * QUANTITY_ONE && value % QUANTITY_ONE == 0) {
        for (value /= QUANTITY_ONE; value % 1024 == 0 && step + 1 < COUNT(binary_suffixes); step++)
            value /= 1024;
        suffix = binary_suffixes[step];
    } else if (value) {
        for (; value % 1000 == 0 && step + 1 < COUNT(decimal_suffixes); step++)
            value /= 1000;
        suffix = decimal_suffixes[step];
        if (style == QUANTITY_EXPONENT && step != 3) {
            snprintf(exponent.text, sizeof exponent.text, "e%d", 3 * (int)step - 9);
            suffix = exponent.text;
        }
    }
    char digits[41] = {0};
    char *first = digits + sizeof digits - 1;
    do
        *--first = (char)('0' + value % 10);
    while (value /= 10);
    struct short_string result;
    snprintf(result.text, sizeof result.text, "%s%s%.5s", sign, first, suffix);
    return result;
}

quantity quantity_from_json(struct text json)
{
    quantity value;
    struct text spelled = json_kind(json) == JSON_STRING ? json_word(json) : json;
    return quantity_parse(text_trim(spelled), &value, NULL) ? value : 0;
}
