/* Durations and timestamps, both counted in nanoseconds. */
#pragma once

#include "common/base/error.h"

typedef int64_t nanoseconds;

#define MILLISECOND ((nanoseconds)1000 * 1000)
#define SECOND (1000 * MILLISECOND)
#define MINUTE (60 * SECOND)
/* Later than any real time, yet safe to add a duration to. */
#define NEVER (INT64_MAX / 2)

/* A short string returned by value: `printf("%s", duration_format(d).text)`. */
struct short_string {
    char text[48];
};

/* As "%lld" prints it, in a tenth of the time. */
struct short_string integer_format(int64_t integer);

nanoseconds time_monotonic(void);
nanoseconds time_wall(void);

static inline double time_seconds(nanoseconds duration)
{
    return (double)duration / (double)SECOND;
}

/* For qsort. */
int time_compare(const void *left, const void *right);

/* Go's syntax, without a sign: "0", "250ms", "1.5s", "1h30m". At most ten years. */
bool duration_parse(struct text text, nanoseconds *duration, struct error *error);
struct short_string duration_format(nanoseconds duration);

/* RFC 3339. Seconds and fraction stay apart because Kubernetes allows any year from 1 to 9999. */
struct timestamp {
    int64_t seconds;
    int32_t nanos;
};
bool timestamp_parse(struct text text, struct timestamp *timestamp);
struct short_string timestamp_format(struct timestamp timestamp, int fraction_digits);

/* The same for times since 1970 that fit in nanoseconds. It also takes "2025-01-31 12:00:00+0100".
 */
bool time_parse(struct text text, nanoseconds *time);
struct short_string time_format(nanoseconds time, int fraction_digits);
