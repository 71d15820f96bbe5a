/* What the person at a terminal may be sent besides plain lines. */
#pragma once

#include <stdbool.h>

/* Whether standard output is a terminal that takes colour, and NO_COLOR does not forbid it. */
bool terminal_has_colour(void);

/* Whether standard error is a terminal on which lines can be erased and written again. */
bool terminal_can_redraw(void);

/* Whether standard output may end up on a terminal: directly, or by way of a pipe. */
bool terminal_shows_output(void);

struct terminal_size {
    unsigned columns, rows;
};

/* Of standard error's terminal, or 80 by 24. */
struct terminal_size terminal_size(void);
