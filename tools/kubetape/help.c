#include "tools/kubetape/help.h"

#include "tools/kubetape/values.h"

#include <stdio.h>

enum { NAME_WIDTH = 17 };

static void write_summary(const struct subcommand *subcommand, struct buffer *out)
{
    options_write_row(out, subcommand->name, NAME_WIDTH, subcommand->summary);
}

void help_write_overview(const struct family *families, struct buffer *out)
{
    buffer_add(out, "Usage: kubetape COMMAND [OPTION]...\n\n");
    options_wrap(out, "kubetape can " TAGLINE ".", 0);
    for (const struct family *family = families; family->title; family++) {
        buffer_printf(out, "\n%s:\n", family->title);
        for (const struct subcommand *subcommand = family->commands; subcommand->name; subcommand++)
            write_summary(subcommand, out);
    }
    buffer_add(out, "\nExample:\n  kubetape test scheduler -- kube-scheduler\n\n");
    options_wrap(out,
                 "Exit codes: 0 passed, 1 a check failed, 2 bad usage or input, 3 inconclusive or "
                 "could not run.",
                 0);
    buffer_add(out, "More: kubetape COMMAND --help, kubetape help faults, and man kubetape.\n");
}

static void write_group(const struct family *families, const char *group, struct buffer *out)
{
    AUTO_BUFFER examples = {0};
    buffer_printf(out, "Usage: kubetape %s COMMAND [OPTION]...\n\n", group);
    SUBCOMMANDS_EACH (subcommand, families) {
        if (subcommand_within(subcommand, group).size) {
            write_summary(subcommand, out);
            buffer_printf(&examples, "  kubetape %s\n", subcommand->example);
        }
    }
    buffer_printf(out, "\nExamples:\n%s\nMore: kubetape %s COMMAND --help\n",
                  buffer_string(&examples), group);
}

void help_write_usage(const struct subcommand *subcommand, struct buffer *out)
{
    buffer_printf(out, "kubetape %s%s", subcommand->name,
                  subcommand->options[0] ? " [OPTION]..." : "");
    if (subcommand->usage)
        buffer_printf(out, " %s", subcommand->usage);
}

/* Explains those of its values whose names do not say how to write them. */
static void write_values(const struct subcommand *subcommand, struct buffer *out)
{
    AUTO_BUFFER rows = {0};
    for (const struct value *value = values; value->name; value++) {
        bool is_used = values_mention(values_of_operands(subcommand), value);
        OPTIONS_EACH (option, subcommand->options)
            is_used |= values_mention(text_of(option->value), value);
        AUTO_BUFFER meaning = {0};
        if (is_used && !value->is_obvious) {
            value_explain(value, &meaning);
            options_write_row(&rows, value->name, OPTIONS_NAME_WIDTH, meaning.data);
        }
    }
    if (rows.size)
        buffer_printf(out, "\nValues:\n%s", rows.data);
}

void help_write_command(const struct subcommand *subcommand, struct buffer *out)
{
    buffer_add(out, "Usage: ");
    help_write_usage(subcommand, out);
    buffer_add(out, "\n\n");
    options_wrap(out, subcommand->summary, 0);
    if (subcommand->details) {
        buffer_put(out, '\n');
        options_wrap(out, subcommand->details, 0);
    }
    if (subcommand->options[0]) {
        buffer_add(out, "\nOptions:\n");
        options_explain(subcommand->options, out);
    }
    write_values(subcommand, out);
    buffer_printf(out, "\nExample:\n  kubetape %s\n", subcommand->example);
}

void help_write_fault_keys(const struct fault_kind *kind, struct buffer *out)
{
    buffer_add(out, "keys:");
    TEXT_EACH (key, text_of(kind->keys), ',')
        buffer_printf(out, " %.*s%s", TEXT_ARG(key), text_is(key, kind->required) ? "*" : "");
}

static void write_faults(struct buffer *out)
{
    enum { KIND_WIDTH = 14 };
    buffer_add(out, FAULT_GRAMMAR "\n\n    " FAULT_EXAMPLE "\n\n");
    for (const struct fault_kind *kind = fault_kinds; kind->name; kind++) {
        AUTO_FREE char *summary = string_format(
            "%s%s", kind->summary, kind->is_out_of_contract ? " (out of contract)" : "");
        AUTO_BUFFER keys = {0};
        help_write_fault_keys(kind, &keys);
        options_write_row(out, kind->name, KIND_WIDTH, summary);
        options_write_row(out, "", KIND_WIDTH, keys.data);
    }
    buffer_add(out, "\nA key with * is required. Out of contract is what no real server does.\n");
}

bool help_print(const struct family *families, char **words, struct error *error)
{
    AUTO_BUFFER text = {0};
    if (!words[0]) {
        help_write_overview(families, &text);
    } else if (string_equal(words[0], "faults")) {
        write_faults(&text);
    } else if (subcommand_is_group(families, words[0]) && !words[1]) {
        write_group(families, words[0], &text);
    } else {
        const struct subcommand *subcommand = subcommand_find(families, &words, error);
        if (!subcommand)
            return false;
        help_write_command(subcommand, &text);
    }
    fputs(text.data, stdout);
    return true;
}
