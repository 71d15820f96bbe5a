#include "common/base/times.h"

#include <ctype.h>
#include <stdio.h>
#include <time.h>

static nanoseconds read_clock(clockid_t id)
{
    struct timespec now;
    clock_gettime(id, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

nanoseconds time_monotonic(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

nanoseconds time_wall(void)
{
    return read_clock(CLOCK_REALTIME);
}

static bool starts_with_digit(struct text text)
{
    return text.size && isdigit((unsigned char)text.data[0]);
}

static bool take_decimal(struct text *text, double *number)
{
    bool any = false;
    *number = 0;
    for (; starts_with_digit(*text); *text = text_from(*text, 1), any = true)
        *number = *number * 10 + (text->data[0] - '0');
    if (text_skip(text, ".")) {
        double place = 1;
        for (; starts_with_digit(*text); *text = text_from(*text, 1), any = true)
            *number += (text->data[0] - '0') * (place /= 10);
    }
    return any;
}

static nanoseconds take_unit(struct text *text)
{
    static const struct {
        const char *name;
        nanoseconds size;
    } units[] = {{"ns", 1},     {"us", 1000},  {"ms", MILLISECOND},
                 {"s", SECOND}, {"m", MINUTE}, {"h", 60 * MINUTE}};
    ARRAY_EACH (unit, units)
        if (text_skip(text, unit->name))
            return unit->size;
    return 0;
}

bool duration_parse(struct text text, nanoseconds *duration, struct error *error)
{
    const double ten_years = 3653.0 * 24 * 60 * MINUTE;
    double total = 0;
    struct text rest = text_is(text, "0") ? TEXT("0s") : text;
    do {
        double number;
        nanoseconds unit = take_decimal(&rest, &number) ? take_unit(&rest) : 0;
        if (!unit)
            return fail(error, "\"%.*s\" is not a duration such as 500ms, 2s or 1h30m",
                        TEXT_ARG(text));
        total += number * (double)unit;
    } while (rest.size);
    if (total > ten_years)
        return fail(error, "\"%.*s\" is longer than ten years", TEXT_ARG(text));
    *duration = (nanoseconds)__builtin_llround(total);
    return true;
}

struct short_string duration_format(nanoseconds duration)
{
    struct short_string label;
    long long seconds = duration / SECOND;
    if (seconds >= 3600)
        snprintf(label.text, sizeof label.text, "%lldh%02lldm", seconds / 3600, seconds / 60 % 60);
    else if (seconds >= 120)
        snprintf(label.text, sizeof label.text, "%lldm%02llds", seconds / 60, seconds % 60);
    else if (seconds || !duration)
        snprintf(label.text, sizeof label.text, "%.3g%s", time_seconds(duration), "s");
    else
        snprintf(label.text, sizeof label.text, "%.4gms",
                 (double)(duration - duration % (MILLISECOND / 10)) / MILLISECOND);
    return label;
}

/* Reads exactly `count` digits, and then `after`. */
static bool take_digits(struct text *text, size_t count, int *value, const char *after)
{
    *value = 0;
    for (size_t i = 0; i < count; i++, *text = text_from(*text, 1)) {
        if (!starts_with_digit(*text))
            return false;
        *value = *value * 10 + (text->data[0] - '0');
    }
    return text_skip(text, after);
}

static bool take_zone(struct text *text, int *offset)
{
    *offset = 0;
    if (text_skip(text, "Z"))
        return true;
    int sign = text_skip(text, "+") ? 1 : text_skip(text, "-") ? -1 : 0;
    int hours, minutes;
    if (!sign || !take_digits(text, 2, &hours, ":") || !take_digits(text, 2, &minutes, ""))
        return false;
    *offset = sign * (hours * 3600 + minutes * 60);
    return hours <= 24 && minutes <= 60;
}

bool timestamp_parse(struct text text, struct timestamp *timestamp)
{
    struct tm parts = {0};
    if (!take_digits(&text, 4, &parts.tm_year, "-") || !take_digits(&text, 2, &parts.tm_mon, "-") ||
        !take_digits(&text, 2, &parts.tm_mday, "T") ||
        !take_digits(&text, 2, &parts.tm_hour, ":") || !take_digits(&text, 2, &parts.tm_min, ":") ||
        !take_digits(&text, 2, &parts.tm_sec, ""))
        return false;
    int32_t nanos = 0;
    if (text_skip(&text, ".")) {
        if (!starts_with_digit(text))
            return false;
        for (int32_t place = 100000000; starts_with_digit(text); place /= 10) {
            nanos += (text.data[0] - '0') * place;
            text = text_from(text, 1);
        }
    }
    int offset;
    if (!take_zone(&text, &offset) || text.size)
        return false;
    parts.tm_year -= 1900;
    parts.tm_mon--;
    struct tm given = parts;
    *timestamp = (struct timestamp){timegm(&parts) - offset, nanos};
    /* timegm carries a field that is out of range into the next. */
    return parts.tm_mon == given.tm_mon && parts.tm_mday == given.tm_mday &&
           parts.tm_hour == given.tm_hour && parts.tm_min == given.tm_min;
}

/* Writes the last `count` digits, and then `after`. Returns the place after that. */
static char *put_digits(char *at, uint64_t value, int count, char after)
{
    for (int i = count; i--; value /= 10)
        at[i] = (char)('0' + value % 10);
    at[count] = after;
    return at + count + 1;
}

static char *put_integer(char *at, int64_t integer, int least_digits, char after)
{
    uint64_t size = integer < 0 ? -(uint64_t)integer : (uint64_t)integer;
    int count = 1;
    for (uint64_t rest = size; rest >= 10; rest /= 10)
        count++;
    if (integer < 0)
        *at++ = '-';
    return put_digits(at, size, MAX(count, least_digits), after);
}

struct short_string integer_format(int64_t integer)
{
    struct short_string label;
    put_integer(label.text, integer, 1, '\0');
    return label;
}

struct short_string timestamp_format(struct timestamp timestamp, int fraction_digits)
{
    struct short_string label;
    struct tm parts = {0};
    time_t seconds = timestamp.seconds;
    gmtime_r(&seconds, &parts);
    char *at = put_integer(label.text, (int64_t)parts.tm_year + 1900, 4, '-');
    at = put_digits(at, parts.tm_mon + 1, 2, '-');
    at = put_digits(at, parts.tm_mday, 2, 'T');
    at = put_digits(at, parts.tm_hour, 2, ':');
    at = put_digits(at, parts.tm_min, 2, ':');
    at = put_digits(at, parts.tm_sec, 2, '.');
    put_digits(at, timestamp.nanos, 9, '\0');
    memcpy(fraction_digits ? at + MIN(fraction_digits, 9) : at - 1, "Z", sizeof "Z");
    return label;
}

/* As `date` and Python write it: with a space for the T, or no colon in the offset. */
static struct short_string tidy_time(struct text text)
{
    enum { DATE = 10, MINUTES = 2, OFFSET = 5 };
    struct short_string tidy = {""};
    if (text.size <= DATE || text.size + 2 > sizeof tidy.text)
        return tidy;
    bool lacks_colon = text.data[text.size - OFFSET] == '+' || text.data[text.size - OFFSET] == '-';
    snprintf(tidy.text, sizeof tidy.text, "%.*s%s%.*s", (int)text.size - MINUTES, text.data,
             lacks_colon ? ":" : "", MINUTES, text.data + text.size - MINUTES);
    if (tidy.text[DATE] == ' ')
        tidy.text[DATE] = 'T';
    return tidy;
}

bool time_parse(struct text text, nanoseconds *time)
{
    struct timestamp timestamp;
    struct short_string tidy = tidy_time(text);
    if (!timestamp_parse(text_of(tidy.text), &timestamp) || timestamp.seconds < 0 ||
        timestamp.seconds >= NEVER / SECOND)
        return false;
    *time = timestamp.seconds * SECOND + timestamp.nanos;
    return true;
}

struct short_string time_format(nanoseconds time, int fraction_digits)
{
    struct timestamp timestamp = {time / SECOND, (int32_t)(time % SECOND)};
    return timestamp_format(timestamp, fraction_digits);
}

int time_compare(const void *left, const void *right)
{
    nanoseconds a = *(const nanoseconds *)left, b = *(const nanoseconds *)right;
    return (a > b) - (a < b);
}
