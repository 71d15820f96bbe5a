/* The parts of a time or a duration. */
#include "cel/library/overload.h"

#include <sys/stat.h>
#include <time.h>

enum part {
    YEAR,
    MONTH,
    DAY_OF_YEAR,
    DAY_OF_MONTH,
    DATE,
    WEEKDAY,
    HOURS,
    MINUTES,
    SECONDS,
    MILLIS
};

/* The C library knows a zone only as the one of the process, so that is changed for a moment. */
static bool offset_in_place(struct cel_run *run, struct text place, time_t moment, int64_t *offset)
{
    if (!cel_work(run, 20 * 1000) || text_contains(place, ".") || text_starts(place, "/"))
        return false;
    AUTO_FREE char *setting = string_format(":/usr/share/zoneinfo/%.*s", TEXT_ARG(place));
    struct stat file;
    if (stat(setting + 1, &file) != 0 || !S_ISREG(file.st_mode))
        return false;
    AUTO_FREE char *before = getenv("TZ") ? string_copy(getenv("TZ")) : NULL;
    struct tm parts = {0};
    setenv("TZ", setting, 1);
    tzset();
    localtime_r(&moment, &parts);
    *offset = parts.tm_gmtoff;
    if (before)
        setenv("TZ", before, 1);
    else
        unsetenv("TZ");
    tzset();
    return true;
}

/* The seconds east of UTC, in a zone such as "-08:00" or "Europe/Oslo". */
static bool offset_in(struct cel_run *run, struct text zone, time_t moment, int64_t *offset)
{
    *offset = 0;
    if (!cel_work(run, zone.size) || !zone.size || text_in_list(zone, "UTC,Local"))
        return true;
    if (!text_contains(zone, ":"))
        return offset_in_place(run, zone, moment, offset);
    int sign = text_starts(zone, "-") ? -1 : 1;
    int64_t hours, minutes;
    if (zone.size > 12 || !text_to_integer(text_cut(&zone, ':'), &hours) ||
        !text_to_integer(zone, &minutes))
        return false;
    *offset = hours * 3600 + sign * minutes * 60;
    return true;
}

static struct cel_value of_time(const struct cel_call *call)
{
    struct cel_time time = call->args[0].time;
    int64_t offset = 0;
    if (call->count > 1 && !offset_in(call->run, call->args[1].text, time.seconds, &offset))
        return cel_error(call->run, "unknown time zone %.*s", TEXT_ARG(call->args[1].text));
    time_t local = time.seconds + offset;
    struct tm parts = {0};
    gmtime_r(&local, &parts);
    const int values[] = {
        [YEAR] = parts.tm_year + 1900, [MONTH] = parts.tm_mon,
        [DAY_OF_YEAR] = parts.tm_yday, [DAY_OF_MONTH] = parts.tm_mday - 1,
        [DATE] = parts.tm_mday,        [WEEKDAY] = parts.tm_wday,
        [HOURS] = parts.tm_hour,       [MINUTES] = parts.tm_min,
        [SECONDS] = parts.tm_sec,      [MILLIS] = (int)(time.nanos / MILLISECOND)};
    return cel_int(values[call->variant]);
}

static struct cel_value of_duration(const struct cel_call *call)
{
    static const nanoseconds units[] = {
        [HOURS] = 60 * MINUTE, [MINUTES] = MINUTE, [SECONDS] = SECOND, [MILLIS] = MILLISECOND};
    return cel_int(call->args[0].integer / units[call->variant]);
}

/* clang-format off */
#define OF_TIME(name, part)                                                                        \
    {name, "timestamp.()int", .run = of_time, .variant = part},                                    \
    {name, "timestamp.(string)int", .run = of_time, .variant = part}
#define OF_BOTH(name, part)                                                                        \
    OF_TIME(name, part),                                                                           \
    {name, "duration.()int", .run = of_duration, .variant = part}
/* clang-format on */

const struct cel_overload cel_times[] = {
    OF_TIME("getFullYear", YEAR),
    OF_TIME("getMonth", MONTH),
    OF_TIME("getDayOfYear", DAY_OF_YEAR),
    OF_TIME("getDayOfMonth", DAY_OF_MONTH),
    OF_TIME("getDate", DATE),
    OF_TIME("getDayOfWeek", WEEKDAY),
    OF_BOTH("getHours", HOURS),
    OF_BOTH("getMinutes", MINUTES),
    OF_BOTH("getSeconds", SECONDS),
    OF_BOTH("getMilliseconds", MILLIS),
    {0},
};
