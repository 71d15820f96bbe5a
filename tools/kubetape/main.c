/* Finds the command that the words name, and runs or explains it. */
#include "tools/kubetape/commands.h"

#include <errno.h>
#include <stdio.h>

static const struct subcommand *const families[] = {server_commands, test_commands, report_commands,
                                                    tape_commands, control_commands};

static void print_overview(FILE *out)
{
    fputs("kubetape records a Kubernetes cluster, replays it to a program with faults, and judges "
          "it.\n\n"
          "Usage: kubetape COMMAND [OPTION]...\n\n",
          out);
    ARRAY_EACH (family, families) {
        for (const struct subcommand *subcommand = *family; subcommand->name; subcommand++)
            fprintf(out, "  %-16s %s\n", subcommand->name, subcommand->summary);
        fputc('\n', out);
    }
    fputs("More: kubetape COMMAND --help, and kubetape help faults.\n"
          "Exit codes: 0 passed, 1 a check failed, 2 bad usage or input, 3 inconclusive or could "
          "not run.\n",
          out);
}

static void print_help(const struct subcommand *subcommand)
{
    AUTO_BUFFER options = {0};
    options_explain(subcommand->options, &options);
    printf("Usage: kubetape %s [OPTION]... %s\n\n%s\n\n%s%sExample:\n  kubetape %s\n",
           subcommand->name, subcommand->usage, subcommand->summary, buffer_string(&options),
           options.size ? "\n" : "", subcommand->example);
}

static void print_faults(void)
{
    puts("A fault is a kind, then key=value words: --fault 'status code=500 resource=pods/binding "
         "count=1'\n");
    for (const struct fault_kind *kind = fault_kinds; kind->name; kind++) {
        printf("  %-14s %s%s\n  %14s", kind->name, kind->summary,
               kind->is_out_of_contract ? " (out of contract)" : "", "");
        TEXT_EACH (key, text_of(kind->keys), ',')
            printf(" %.*s%s", TEXT_ARG(key), text_is(key, kind->required) ? "*" : "");
        puts("");
    }
    puts("\nA key with * is required.");
}

/* Adds the second words of the commands whose names start with `word`. */
static void list_members(const char *word, struct buffer *members)
{
    ARRAY_EACH (family, families) {
        for (const struct subcommand *subcommand = *family; subcommand->name; subcommand++) {
            struct text rest = text_of(subcommand->name);
            if (text_is(text_cut(&rest, ' '), word) && rest.size)
                buffer_printf(members, "%s%.*s", members->size ? ", " : "", TEXT_ARG(rest));
        }
    }
}

/* Moves `*words` past the name, which is one word or two. */
static const struct subcommand *find(char ***words, struct error *error)
{
    const char *first = (*words)[0], *second = (*words)[1];
    AUTO_BUFFER members = {0};
    list_members(first, &members);
    bool is_long = members.size;
    if (is_long && !second) {
        error_set(error, "%s needs one of these after it: %s", first, members.data);
        return NULL;
    }
    AUTO_FREE char *name = is_long ? string_format("%s %s", first, second) : string_copy(first);
    AUTO_BUFFER known = {0};
    *words += 1 + is_long;
    ARRAY_EACH (family, families)
        for (const struct subcommand *subcommand = *family; subcommand->name; subcommand++) {
            struct text rest = text_of(subcommand->name), head = text_cut(&rest, ' ');
            struct text offered = is_long ? text_of(subcommand->name) : head;
            if (string_equal(subcommand->name, name))
                return subcommand;
            if ((!is_long || text_is(head, first)) && !text_in_list(offered, buffer_string(&known)))
                buffer_printf(&known, "%.*s,", TEXT_ARG(offered));
        }
    error_unknown(error, "command", text_of(name), known.data);
    return NULL;
}

static bool check_operands(const struct subcommand *subcommand, const struct command_line *line,
                           struct error *error)
{
    bool takes_command = strstr(subcommand->usage, "COMMAND");
    size_t wanted = (size_t)subcommand->operands;
    if (line->command.count && !takes_command)
        return fail(error, "%s runs no COMMAND", subcommand->name);
    if (subcommand->operands == ANY_NUMBER || line->operands.count == wanted)
        return true;
    if (line->operands.count < wanted)
        return fail(error, "usage: kubetape %s %s", subcommand->name, subcommand->usage);
    return fail(error, "\"%s\" is not expected here%s", line->operands.items[wanted],
                takes_command ? "; put -- before a COMMAND" : "");
}

static int dispatch(char **words, struct error *error)
{
    bool wants_help = text_in_list(text_of(words[0]), "help,--help,-h");
    words += wants_help;
    AUTO_BUFFER members = {0};
    list_members(words[0], &members);
    bool is_group_help =
        members.size && (words[1] ? text_in_list(text_of(words[1]), "--help,-h") : wants_help);
    if (!words[0] || is_group_help) {
        print_overview(wants_help || is_group_help ? stdout : stderr);
        return code_for(wants_help || is_group_help);
    }
    if (string_equal(words[0], "--version")) {
        puts("kubetape " KUBETAPE_VERSION);
        return OUTCOME_PASSED;
    }
    if (wants_help && string_equal(words[0], "faults")) {
        print_faults();
        return OUTCOME_PASSED;
    }
    SCOPED(settings_free) struct settings settings = settings_defaults();
    const struct subcommand *subcommand = find(&words, error);
    if (!subcommand || !options_parse(subcommand->options, words, &settings, &settings.line, error))
        return OUTCOME_BAD_INPUT;
    if (wants_help || settings.line.wants_help) {
        print_help(subcommand);
        return OUTCOME_PASSED;
    }
    return check_operands(subcommand, &settings.line, error) ? subcommand->run(&settings, error)
                                                             : OUTCOME_BAD_INPUT;
}

int main(UNUSED int count, char **words)
{
    struct error error = {""};
    int code = dispatch(words + 1, &error);
    if ((fflush(stdout) != 0 || ferror(stdout)) && code == OUTCOME_PASSED) {
        error_set(&error, "cannot write the output: %s", strerror(errno));
        code = OUTCOME_INCONCLUSIVE;
    }
    if (code != OUTCOME_PASSED && *error.message)
        fprintf(stderr, "kubetape: %s\n", error.message);
    return code;
}
