/* Finds the command that the words name, and runs or explains it. */
#include "common/os/terminal.h"
#include "tools/kubetape/families.h"
#include "tools/kubetape/help.h"
#include "tools/kubetape/launcher_file.h"
#include "tools/kubetape/output.h"

#include <signal.h>
#include <stdio.h>

static const struct family families[] = {
    {"Run a server", server_commands},
    {"Test a program", test_commands},
    {"Stand in for envtest", envtest_commands},
    {"Make and read tapes", tape_commands},
    {"Steer a running server", control_commands},
    {"Learn more", about_commands},
    {0},
};

static bool check_operands(const struct subcommand *subcommand, const struct command_line *line,
                           struct error *error)
{
    bool runs_program = subcommand_runs_program(subcommand);
    size_t wanted = (size_t)subcommand->operands;
    if (line->command.count && !runs_program)
        return fail(error, "%s runs no COMMAND", subcommand->name);
    if (subcommand->operands == ANY_NUMBER || line->operands.count == wanted)
        return true;
    if (line->operands.count < wanted)
        return fail(error, "usage: kubetape %s %s", subcommand->name, subcommand->usage);
    return fail(error, "\"%s\" is not expected here%s", line->operands.items[wanted],
                runs_program ? "; put -- before a COMMAND" : "");
}

static bool asks_for_help(const char *word)
{
    return text_in_list(text_of(word), "--help,-h");
}

static int dispatch(char **words, struct error *error)
{
    AUTO_BUFFER help = {0};
    if (!words[0]) {
        help_write_overview(families, &help);
        fputs(help.data, stderr);
        return OUTCOME_BAD_INPUT;
    }
    if (asks_for_help(words[0]))
        return code_for(help_print(families, words + 1, error));
    if (subcommand_is_group(families, words[0]) && asks_for_help(words[1]))
        return code_for(help_print(families, (char *[]){words[0], NULL}, error));
    char *version[] = {"version", NULL};
    words = string_equal(words[0], "--version") ? version : words;
    SCOPED(settings_free) struct settings settings = settings_defaults();
    const struct subcommand *subcommand = subcommand_find(families, &words, error);
    if (!subcommand || !options_parse(subcommand->options, words, &settings, &settings.line, error))
        return OUTCOME_BAD_INPUT;
    if (settings.line.wants_help) {
        help_write_command(subcommand, &help);
        fputs(help.data, stdout);
        return OUTCOME_PASSED;
    }
    if (subcommand->is_filter)
        signal(SIGPIPE, SIG_DFL);
    if (!check_operands(subcommand, &settings.line, error))
        return OUTCOME_BAD_INPUT;
    if (subcommand->describe)
        return subcommand->describe(families, &settings, error);
    if (!launcher_file_apply(&settings, error))
        return OUTCOME_BAD_INPUT;
    return subcommand->run(&settings, error);
}

int main(UNUSED int count, char **words)
{
    struct error error = {""}, loss;
    output_open();
    /* A reader that leaves early must not cost a run its files or its exit code. */
    signal(SIGPIPE, SIG_IGN);
    int code = dispatch(words + 1, &error);
    bool is_written = output_close(&loss);
    if (code != OUTCOME_PASSED && *error.message)
        terminal_tell("%s", error.message);
    if (!is_written)
        terminal_tell("%s", loss.message);
    return code == OUTCOME_PASSED && !is_written ? OUTCOME_INCONCLUSIVE : code;
}
