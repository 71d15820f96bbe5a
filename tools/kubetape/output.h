/* The standard streams, made to lose nothing in silence and to carry only printable text. */
#pragma once

#include "common/base/error.h"

/* Call it first. No file can then take the place of a stream that was closed. `stdout` and `stderr`
 * wait for a reader that is slow, and escape as common/base/printable.h says, whoever prints to
 * them. */
void output_open(void);

/* Flushes `stdout`, and fails if any of it was lost, unless that is because its reader left. */
bool output_close(struct error *error);
