/* What a person is sent: lines that other people's text cannot forge, colour, and redrawing.
 *
 * The program's `stdout` and `stderr` make all that they carry printable, line ends apart. Only the
 * functions here get a control sequence past them. */
#pragma once

#include "common/base/text.h"

/* Prints exactly one line on standard output. `format` lacks the line's end. */
void terminal_print(const char *format, ...) PRINTF(1, 2);

/* The same on standard error, after "kubetape: ". */
void terminal_tell(const char *format, ...) PRINTF(1, 2);

/* By their numbers in ECMA-48's "select graphic rendition". */
enum colour { COLOUR_FAINT = 2, COLOUR_RED = 31, COLOUR_GREEN = 32, COLOUR_YELLOW = 33 };

/* Prints the word on standard output, in colour if that is a terminal and NO_COLOR allows it. */
void terminal_print_coloured(enum colour colour, const char *word);

/* Erases the cursor's line on standard error, and so many lines above it. */
void terminal_erase(int lines);

/* Whether standard error is a terminal on which lines can be erased and written again. */
bool terminal_can_redraw(void);

/* Whether standard output may end up on a terminal: directly, or by way of a pipe. */
bool terminal_shows_output(void);

struct terminal_size {
    unsigned columns, rows;
};

/* Of standard error's terminal, or 80 by 24. */
struct terminal_size terminal_size(void);

/* As much of the line as fits that terminal. One that wrapped could not be erased. */
struct text terminal_fit(struct text line);
