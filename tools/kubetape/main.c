/* The command line. A new command is a row of the table, and a function that calls the library. */
#include "replay/tapes/tapes.h"
#include "tools/kubetape/settings.h"

#include <errno.h>
#include <stdio.h>

static int refuse(struct error *error, const char *why)
{
    error_set(error, "%s", why);
    return OUTCOME_BAD_INPUT;
}

static int serve(struct settings *settings, struct error *error)
{
    struct command *command = &settings->run.stage.command;
    command->words = settings->line.command;
    return command_prepare(command, error) ? run_server(&settings->run, error) : OUTCOME_BAD_INPUT;
}

static int replay(struct settings *settings, struct error *error)
{
    struct run_options *run = &settings->run;
    run->tape = settings->line.operands.items[0];
    run->prints_json = settings->prints_json;
    if (run->judge.role == ROLE_NONE && (run->prints_json || run->judge.checks))
        return refuse(error, "--json and --checks are about a verdict, which needs --as");
    if (run->judge.role != ROLE_GC && run->only_orphans)
        return refuse(error, "--only-orphans needs --as gc");
    return judge_check_options(&run->judge, error) ? serve(settings, error) : OUTCOME_BAD_INPUT;
}

static int record(struct settings *settings, struct error *error)
{
    settings->record.output = settings->output;
    return settings->output ? (int)recorder_run(&settings->record, error)
                            : refuse(error, "name the new tape with -o TAPE");
}

static int test(struct settings *settings, struct error *error)
{
    struct suite_options *suite = &settings->suite;
    if (!suite->only_lists && !settings->line.operands.count)
        return refuse(
            error,
            "name a suite, a scenario or a file; `kubetape test --list` shows those that ship");
    if (!suite->only_lists && !settings->line.command.count)
        return refuse(
            error, "name the subject after --, as in `kubetape test scheduler -- kube-scheduler`");
    if (settings->prints_json && settings->prints_tap)
        return refuse(error, "choose one of --json and --tap");
    suite->words = settings->line.operands;
    suite->format = settings->prints_json  ? REPORT_JSON
                    : settings->prints_tap ? REPORT_TAP
                                           : REPORT_PLAIN;
    suite->performance.stage = settings->run.stage;
    suite->performance.stage.command.words = settings->line.command;
    suite->performance.judge = settings->run.judge;
    return suite_run(suite, error);
}

static int code_for(bool ok)
{
    return ok ? OUTCOME_PASSED : OUTCOME_BAD_INPUT;
}

static int info(struct settings *settings, struct error *error)
{
    return code_for(
        tape_print_info(settings->line.operands.items[0], settings->prints_json, error));
}

static int verify(struct settings *settings, struct error *error)
{
    return code_for(tape_verify(settings->line.operands.items[0], error));
}

static int export(struct settings *settings, struct error *error)
{
    return code_for(tape_export(settings->line.operands.items[0], error));
}

static int import(struct settings *settings, struct error *error)
{
    return settings->output
               ? code_for(tape_import(settings->line.operands.items[0], settings->output, error))
               : refuse(error, "name the new tape with -o TAPE");
}

enum { ANY_NUMBER = -1 };

static const struct subcommand {
    const char *name, *usage, *summary, *example;
    int operands;
    int (*run)(struct settings *settings, struct error *error);
    const struct option *options[6];
} subcommands[] = {
    {"serve",
     "[-- COMMAND...]",
     "Run a fake apiserver.",
     "serve --load manifests/ -- kubectl get pods -o name",
     0,
     serve,
     {serve_options, server_options, seed_options}},
    {"record",
     "-o TAPE",
     "Record a real cluster.",
     "record -o incident.tape --duration 10m",
     0,
     record,
     {output_options, record_options}},
    {"replay",
     "TAPE [-- COMMAND...]",
     "Play a tape through the fake apiserver.",
     "replay incident.tape --as scheduler --fault 'recreate-node at=1s' -- kube-scheduler",
     1,
     replay,
     {replay_options, judge_options, json_options, server_options, seed_options}},
    {"test",
     "SUITE|SUITE/NAME|FILE... -- COMMAND...",
     "Find out which known failures a program has.",
     "test scheduler --junit report.xml -- kube-scheduler",
     ANY_NUMBER,
     test,
     {test_options, json_options, judge_options, seed_options}},
    {"tape info",
     "TAPE",
     "Say what a tape holds.",
     "tape info incident.tape",
     1,
     info,
     {json_options}},
    {"tape verify",
     "TAPE",
     "Check that a tape is whole.",
     "tape verify incident.tape",
     1,
     verify,
     {NULL}},
    {"tape export",
     "TAPE",
     "Print a tape's events, one JSON object a line.",
     "tape export incident.tape | jq .object.metadata.name",
     1,
     export,
     {NULL}},
    {"tape import",
     "FILE -o TAPE",
     "Make a tape from such lines.",
     "tape import events.jsonl -o incident.tape",
     1,
     import,
     {output_options}},
};

static void print_overview(FILE *out)
{
    fputs("kubetape records a Kubernetes cluster, replays it to a program with faults, and judges "
          "it.\n\n"
          "Usage: kubetape COMMAND [OPTION]...\n\n",
          out);
    ARRAY_EACH (subcommand, subcommands)
        fprintf(out, "  %-12s %s\n", subcommand->name, subcommand->summary);
    fputs("\nMore: kubetape COMMAND --help, and kubetape help faults.\n"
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

/* Moves `*words` past the name, which is one word or two. */
static const struct subcommand *find(char ***words, struct error *error)
{
    bool is_long = string_equal(**words, "tape") && (*words)[1];
    AUTO_FREE char *name = is_long ? string_format("tape %s", (*words)[1]) : string_copy(**words);
    AUTO_BUFFER known = {0};
    *words += 1 + is_long;
    ARRAY_EACH (subcommand, subcommands) {
        if (string_equal(subcommand->name, name))
            return subcommand;
        buffer_printf(&known, "%s,", subcommand->name);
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
    bool is_tape_help =
        string_equal(words[0], "tape") && text_in_list(text_of(words[1]), "--help,-h");
    words += wants_help;
    if (!words[0] || is_tape_help) {
        print_overview(wants_help || is_tape_help ? stdout : stderr);
        return code_for(wants_help || is_tape_help);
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
