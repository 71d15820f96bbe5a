/* Command lines, read and explained from one table. */
#pragma once

#include "common/buffer.h"
#include "common/times.h"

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

/* Into a `bool`, a `const char *`, a `string_list`, `nanoseconds`, and an `int64_t` above 0. */
option_reader option_flag, option_string, option_list, option_duration, option_count;

struct command_line {
    string_list operands;
    string_list command; /* what follows "--" */
    bool wants_help;
};

/* `tables` ends with NULL, and each table with a row whose name is NULL. `words` ends with NULL. */
bool options_parse(const struct option *const *tables, char **words, void *settings,
                   struct command_line *line, struct error *error);
void command_line_free(struct command_line *line);

void options_explain(const struct option *const *tables, struct buffer *out);
