/* How Go, and so CEL and Kubernetes, spell numbers, strings and times. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/times.h"

/* A moment, and the offset from UTC in seconds with which it was written. */
struct cel_time {
    int64_t seconds;
    int32_t nanos, offset;
};

/* With the fewest digits that read back the same: in `format` 'f', or as "%g" does with 'g'. */
void cel_spell_double(struct buffer *out, double number, char format);

/* In double quotes, as "%q" does. */
void cel_spell_quoted(struct buffer *out, struct text string);

void cel_spell_point(struct buffer *out, uint32_t point);
void cel_spell_time(struct buffer *out, struct cel_time time);

/* The size of the first character, which is 1 for a malformed one. `string` is not empty. */
size_t cel_next_point(struct text string, uint32_t *point);
size_t cel_count_points(struct text string);

/* Decimal digits that fit, and nothing else. */
bool cel_read_unsigned(struct text text, uint64_t *number);

/* "-1.5h", "1h30m". */
bool cel_read_duration(struct text text, nanoseconds *duration);

/* What a schema's format `duration` allows: that, or such as "3 days". */
bool cel_read_schema_duration(struct text text, nanoseconds *duration);

/* RFC 3339. */
bool cel_read_time(struct text text, struct cel_time *time);
bool cel_read_date(struct text text, struct cel_time *time);

/* Whether a string is of these formats of a schema. */
bool cel_is_date_time(struct text text);
bool cel_is_uuid(struct text text);
bool cel_is_base64(struct text text);
