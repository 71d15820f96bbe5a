/* The one error type: a message for a person that gathers context on its way up. */
#pragma once

#include "common/base/text.h"

struct error {
    char message[1024];
};

void error_set(struct error *error, const char *format, ...) PRINTF(2, 3);

/* Puts "CONTEXT: " in front of the message. */
void error_prefix(struct error *error, const char *format, ...) PRINTF(2, 3);

static inline bool error_result(void)
{
    return false;
}

/* Both give false, so that a function can `return fail(...)`. */
#define fail(error, ...) (error_set(error, __VA_ARGS__), error_result())
#define fail_within(error, ...) (error_prefix(error, __VA_ARGS__), error_result())

/* Says that `word` is no `what`, and names the nearest of the comma-separated `known`, or lists
 * them when none is near. */
void error_unknown(struct error *error, const char *what, struct text word, const char *known);
#define fail_unknown(...) (error_unknown(__VA_ARGS__), error_result())
