/* Keeps the values of Secrets off tapes. */
#pragma once

#include "common/buffer.h"

/* What a tape's header says was left out. */
#define REDACTED "Secret values"

/* If `object` is a Secret, appends it with its keys but no values, also in the annotations that
 * copy them, and returns true. */
bool redact(struct text object, struct buffer *out);
