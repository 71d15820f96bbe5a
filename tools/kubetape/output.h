/* The standard streams, made to lose nothing in silence. */
#pragma once

#include "common/error.h"

/* Call it first. No file can then take the place of a stream that was closed, and `stdout` waits
 * for a reader that is slow and remembers why a write failed. */
void output_open(void);

/* Flushes `stdout`, and fails if any of it was lost, unless that is because its reader left. */
bool output_close(struct error *error);
