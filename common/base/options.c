#include "common/base/options.h"

enum { LINE_WIDTH = 80 };

bool option_flag(void *slot, UNUSED const char *value, UNUSED struct error *error)
{
    *(bool *)slot = true;
    return true;
}

bool option_string(void *slot, const char *value, struct error *error)
{
    *(const char **)slot = value;
    if (!*value)
        return fail(error, "its value is empty");
    return true;
}

bool option_list(void *slot, const char *value, UNUSED struct error *error)
{
    VECTOR_PUSH((string_list *)slot, string_copy(value));
    return true;
}

bool option_duration(void *slot, const char *value, struct error *error)
{
    return duration_parse(text_of(value), slot, error);
}

bool option_count(void *slot, const char *value, struct error *error)
{
    int64_t *count = slot;
    if (text_to_integer(text_of(value), count) && *count > 0 && *count <= INT32_MAX)
        return true;
    return fail(error, "\"%s\" is not a whole number above 0", value);
}

const struct option *options_find(const struct option *const *tables, struct text spelling,
                                  struct error *error)
{
    AUTO_BUFFER known = {0};
    OPTIONS_EACH (row, tables) {
        struct text name = spelling;
        if (text_skip(&name, "--") ? text_is(name, row->name)
                                   : spelling.size == 2 && spelling.data[1] == row->letter)
            return row;
        buffer_printf(&known, "--%s,", row->name);
    }
    error_unknown(error, "option", spelling, buffer_string(&known));
    return NULL;
}

/* Leaves `*words` at the last one that it used. */
static bool read_option(const struct option *const *tables, char ***words, void *settings,
                        struct error *error)
{
    struct text value = text_of(**words), spelling = text_cut(&value, '=');
    const struct option *option = options_find(tables, spelling, error);
    if (!option)
        return false;
    if (!option->value && value.data)
        return fail(error, "--%s takes no value", option->name);
    if (option->value && !value.data) {
        if (!(*words)[1] || string_equal((*words)[1], "--"))
            return fail(error, "--%s needs a value: %s", option->name, option->value);
        value = text_of(*++*words);
    }
    if (!option->read((char *)settings + option->offset, value.data, error))
        return fail_within(error, "--%s", option->name);
    return true;
}

bool options_parse(const struct option *const *tables, char **words, void *settings,
                   struct command_line *line, struct error *error)
{
    for (; *words && !string_equal(*words, "--"); words++) {
        if (text_in_list(text_of(*words), "--help,-h"))
            line->wants_help = true;
        else if ((*words)[0] != '-' || !(*words)[1])
            VECTOR_PUSH(&line->operands, string_copy(*words));
        else if (!read_option(tables, &words, settings, error))
            return false;
    }
    if (*words && !words[1])
        return fail(error, "no COMMAND follows --");
    while (*words && *++words)
        VECTOR_PUSH(&line->command, string_copy(*words));
    return true;
}

void command_line_free(struct command_line *line)
{
    string_list_free(&line->operands);
    string_list_free(&line->command);
}

void option_spell(const struct option *option, struct buffer *out)
{
    if (option->letter)
        buffer_printf(out, "-%c, ", option->letter);
    buffer_printf(out, "--%s", option->name);
    if (option->value)
        buffer_printf(out, " %s", option->value);
}

void options_wrap(struct buffer *out, const char *text, int indent)
{
    size_t used = 0, room = (size_t)(LINE_WIDTH - indent);
    TEXT_EACH (word, text_of(text), ' ') {
        if (used && used + 1 + word.size > room) {
            buffer_printf(out, "\n%*s", indent, "");
            used = 0;
        }
        buffer_printf(out, "%s%.*s", used ? " " : "", TEXT_ARG(word));
        used += word.size + (used > 0);
    }
    buffer_put(out, '\n');
}

void options_write_row(struct buffer *out, const char *name, int width, const char *text)
{
    int indent = width + 4;
    if (strlen(name) > (size_t)width)
        buffer_printf(out, "  %s\n%*s", name, indent, "");
    else
        buffer_printf(out, "  %-*s  ", width, name);
    options_wrap(out, text, indent);
}

void options_explain(const struct option *const *tables, struct buffer *out)
{
    OPTIONS_EACH (row, tables) {
        AUTO_BUFFER spelling = {0};
        option_spell(row, &spelling);
        options_write_row(out, spelling.data, OPTIONS_NAME_WIDTH, row->help);
    }
}
