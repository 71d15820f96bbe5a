/* The manual page, made from the table of commands. */
#pragma once

#include "tools/kubetape/commands.h"

/* Appends kubetape(1) in roff. Fails if the tables use a value that values.c does not explain. */
bool manual_write(const struct family *families, struct buffer *out, struct error *error);
