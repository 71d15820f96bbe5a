/* Command lines, read and explained from one table. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/times.h"

/* Stores `value`, which is borrowed from the command line, in `slot`. */
typedef bool option_reader(void *slot, const char *value, struct error *error);

struct option {
    const char *name;  /* without its dashes */
    char letter;       /* or 0 */
    const char *value; /* what its value is called; NULL if it takes none */
    option_reader *read;
    size_t offset; /* of its slot in the settings */
    const char *help;
};

#define OPTIONS_EACH(row, tables)                                                                  \
    for (const struct option *const *row##_table = (tables); *row##_table; row##_table++)          \
        for (const struct option *row = *row##_table; row->name; row++)

/* Into a `bool`, a `const char *`, a `string_list`, `nanoseconds`, and an `int64_t` above 0. */
option_reader option_flag, option_string, option_list, option_duration, option_count;

struct command_line {
    string_list operands;
    string_list command; /* what follows "--" */
    bool wants_help;
};

/* `tables` ends with NULL, and each table with a row whose name is NULL. `words` ends with NULL. It
 * must outlive `settings`. The caller frees `line`, even after a failure. */
bool options_parse(const struct option *const *tables, char **words, void *settings,
                   struct command_line *line, struct error *error);
void command_line_free(struct command_line *line);

/* `spelling` is "--name" or "-n". NULL if there is none such. */
const struct option *options_find(const struct option *const *tables, struct text spelling,
                                  struct error *error);

enum { OPTIONS_NAME_WIDTH = 22 };

/* Each appends to `out`: "-o, --output FILE"; and a row of help for each option. */
void option_spell(const struct option *option, struct buffer *out);
void options_explain(const struct option *const *tables, struct buffer *out);

/* Appends lines that fit a terminal. `out` must end at the column `indent`. */
void options_wrap(struct buffer *out, const char *text, int indent);

/* The same, with `name` before them in a column of that `width`. */
void options_write_row(struct buffer *out, const char *name, int width, const char *text);
