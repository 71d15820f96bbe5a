/* The commands that make and read tapes. */
#include "tape/commands/tapes.h"

#include "common/kube/quantity.h"
#include "common/os/file.h"
#include "report/compare/forms.h"
#include "report/compare/making.h"
#include "report/report.h"
#include "tools/kubetape/families.h"

#include <stdio.h>

/* Below this, the file's own overhead would take most of it. */
enum { SMALLEST_TAPE = 4 * 1024 * 1024 };

static bool read_size(void *slot, const char *value, struct error *error)
{
    struct text text = text_of(value);
    text.size -= text_ends(text, "B");
    quantity size;
    if (!quantity_parse(text, &size, NULL) || size < SMALLEST_TAPE * QUANTITY_ONE)
        return fail(error, "\"%s\" is not a size of at least 4Mi, such as 500Mi or 2G", value);
    *(int64_t *)slot = (int64_t)MIN(size / QUANTITY_ONE, INT64_MAX);
    return true;
}

static const struct option record_options[] = {
    {"kubeconfig", 0, "FILE", option_string, AT(record.kubeconfig),
     "in place of $KUBECONFIG or ~/.kube/config"},
    {"context", 0, "NAME", option_string, AT(record.context), "in place of the current context"},
    {"duration", 0, "D", read_length, AT(record.duration), "stop after this long (at Ctrl-C)"},
    {"append", 0, NULL, option_flag, AT(record.appends), "go on with TAPE if it exists"},
    {"keep", 0, "D", read_length, AT(record.keep), "fold older events into the starting state"},
    {"max-size", 0, "SIZE", read_size, AT(record.most_bytes),
     "fold the oldest events to stay under this"},
    {"qps", 0, "N", read_factor, AT(record.rate), "requests a second, besides watches (25)"},
    {"metrics", 0, "HOST:PORT", option_string, AT(record.metrics),
     "serve /metrics, /healthz and /readyz there"},
    {0},
};

static const struct option filter_options[] = {
    {"resources", 0, "RESOURCE,...", option_string, AT(record.filter.resources),
     "only these resources"},
    {"exclude", 0, "RESOURCE,...", option_string, AT(record.filter.excluded),
     "not these resources"},
    {"namespace", 'n', "NAMESPACE,...", option_string, AT(record.filter.namespaces),
     "of what has a namespace, only what is in these"},
    {"selector", 'l', "LABELS", option_string, AT(record.filter.labels),
     "only objects with such labels"},
    {0},
};

static const struct option choice_options[] = {
    {"name", 0, "PATTERN", option_string, AT(tape.name), "only objects of this name"},
    {"from", 0, "T", option_string, AT(tape.from), "start at this moment of the tape"},
    {"until", 0, "T", option_string, AT(tape.until), "end at this moment of the tape"},
    {0},
};

static const struct option masking_options[] = {
    {"keep-values", 0, "[KIND:]PATH", option_list, AT(record.redaction.kept_paths),
     "do not mask the values at this path (repeatable)"},
    {0},
};

static const struct option redaction_options[] = {
    {"redact", 0, "[KIND:]PATH", option_list, AT(record.redaction.paths),
     "leave this field out too (repeatable)"},
    {"drop-configmap-data", 0, NULL, option_flag, AT(record.redaction.drops_configmap_data),
     "leave out the data of ConfigMaps"},
    {"anonymise", 0, NULL, option_flag, AT(record.redaction.anonymises),
     "give names, labels, images and addresses pseudonyms"},
    {"key", 0, "FILE", option_string, AT(record.redaction.key_file),
     "the secret behind masks and pseudonyms, made if it is missing"},
    {0},
};

static const struct option output_options[] = {
    {"output", 'o', "TAPE", option_string, AT(output), "the new tape"},
    {0},
};

static const struct option log_options[] = {
    {"diff", 0, NULL, option_flag, AT(tape.shows_changes),
     "show the fields that each event changed"},
    {0},
};

static const struct option cut_options[] = {
    {"salvage", 0, NULL, option_flag, AT(tape.salvages),
     "of a damaged tape, keep what comes before the damage"},
    {0},
};

static const struct option export_options[] = {
    {"at", 0, "T", option_string, AT(tape.at), "print the objects of that moment, as YAML"},
    {0},
};

static const struct option report_options[] = {
    {"output", 'o', "FILE", option_string, AT(output), "the page to write"},
    {0},
};

static const struct option compare_options[] = {
    {"output", 'o', "FILE", option_string, AT(output), "also draw it as an HTML page"},
    {0},
};

#define NEEDS_OUTPUT "name the new tape with -o TAPE"

static const char *operand(const struct settings *settings)
{
    return settings->line.operands.items[0];
}

static struct tape_choice choice_of(const struct settings *settings)
{
    return (struct tape_choice){{settings->tape.from, .until = settings->tape.until},
                                settings->record.filter,
                                settings->tape.name,
                                settings->tape.salvages};
}

static int record(struct settings *settings, struct error *error)
{
    struct record_options *options = &settings->record;
    if (!settings->output)
        return refuse(error, NEEDS_OUTPUT);
    options->output = settings->output;
    options->redaction.masks_values = true;
    return recorder_run(options, error);
}

static int info(struct settings *settings, struct error *error)
{
    return code_for(tape_print_info(operand(settings), settings->prints_json, error));
}

static int verify(struct settings *settings, struct error *error)
{
    return code_for(tape_verify(operand(settings), error));
}

static int print_log(struct settings *settings, struct error *error)
{
    return code_for(tape_print_log(operand(settings), choice_of(settings),
                                   settings->tape.shows_changes, error));
}

static int export(struct settings *settings, struct error *error)
{
    const char *path = operand(settings), *moment = settings->tape.at;
    if (moment && (settings->tape.from || settings->tape.until))
        return refuse(error, "--at names one moment, and goes with neither --from nor --until");
    return code_for(moment ? tape_export_state(path, choice_of(settings), moment, error)
                           : tape_export(path, choice_of(settings), error));
}

static int cut(struct settings *settings, struct error *error)
{
    return settings->output
               ? code_for(tape_cut(operand(settings), choice_of(settings),
                                   &settings->record.redaction, settings->output, error))
               : refuse(error, NEEDS_OUTPUT);
}

static int import(struct settings *settings, struct error *error)
{
    settings->record.redaction.masks_values = true;
    return settings->output ? code_for(tape_import(operand(settings), &settings->record.redaction,
                                                   settings->output, error))
                            : refuse(error, NEEDS_OUTPUT);
}

static int report(struct settings *settings, struct error *error)
{
    if (!settings->output)
        return refuse(error, "name the page with -o FILE.html");
    if (file_is_same(operand(settings), settings->output))
        return refuse(error, "-o names the tape itself, which the page would replace");
    return code_for(report_write(operand(settings), NO_TEXT, settings->output, error));
}

static int compare(struct settings *settings, struct error *error)
{
    const char *path = settings->output;
    if (!settings->line.operands.count)
        return refuse(error, "usage: kubetape compare TAPE...");
    SCOPED(comparison_free) struct comparison comparison = {0};
    if ((path && !outfile_check_place(&comparison_file, path, error)) ||
        !comparison_make(&comparison, &settings->line.operands, error))
        return OUTCOME_BAD_INPUT;
    AUTO_BUFFER said = {0};
    AUTO_BUFFER page = {0};
    (settings->prints_json ? comparison_write_json : comparison_write_text)(&comparison, &said);
    fputs(said.data, stdout);
    if (path)
        comparison_write_page(&comparison, &page);
    return code_for(!path || outfile_write(&comparison_file, path, buffer_text(&page), error));
}

const struct subcommand tape_commands[] = {
    {.name = "record",
     .usage = "-o TAPE",
     .summary = "Record a real cluster.",
     .details = "It only reads. Before anything reaches the disk it blanks Secrets, and masks "
                "environment values, commands, ConfigMap values and credentials. "
                "The tape marks each stretch that was missed, and stays whole however the "
                "recording ends.",
     .example = "record -o incident.tape --duration 10m",
     .run = record,
     .options = {output_options, record_options, filter_options, masking_options,
                 redaction_options}},
    {.name = "tape info",
     .usage = "TAPE",
     .summary = "Say what a tape holds.",
     .details = "That is its span, counts, rates, gaps and problems, and what was redacted.",
     .example = "tape info incident.tape",
     .operands = 1,
     .run = info,
     .options = {json_options}},
    {.name = "tape log",
     .usage = "TAPE",
     .summary = "Print a line for each of a tape's events.",
     .example = "tape log incident.tape --resources pods --name web-0 --diff",
     .operands = 1,
     .is_filter = true,
     .run = print_log,
     .options = {log_options, choice_options, filter_options}},
    {.name = "tape verify",
     .usage = "TAPE",
     .summary = "Check that a tape is whole.",
     .details = "It reads every record, and exits 2 if one is damaged. `tape cut --salvage` then "
                "keeps what comes before it.",
     .example = "tape verify incident.tape",
     .operands = 1,
     .run = verify},
    {.name = "tape export",
     .usage = "TAPE",
     .summary = "Print a tape's events as JSON lines, or one moment as YAML.",
     .details = "`tape import` reads the lines, and `serve --load` the YAML.",
     .example = "tape export incident.tape | grep MODIFIED",
     .operands = 1,
     .is_filter = true,
     .run = export,
     .options = {export_options, choice_options, filter_options}},
    {.name = "tape cut",
     .usage = "TAPE -o TAPE",
     .summary = "Make a tape of a part of another, or redact it.",
     .details = "What came before --from is folded into the starting state.",
     .example = "tape cut incident.tape -o shared.tape --from 20m -n shop --anonymise",
     .operands = 1,
     .run = cut,
     .options = {output_options, cut_options, choice_options, filter_options, redaction_options}},
    {.name = "tape import",
     .usage = "FILE -o TAPE",
     .summary = "Make a tape from an audit log, watch events or objects.",
     .details = "It takes the lines of `tape export`, the JSON of `kubectl get`, with or without "
                "-w --output-watch-events, and an audit log, also as EKS, GKE and AKS export it. "
                "A FILE of - is standard input.",
     .example = "tape import audit.log -o incident.tape",
     .operands = 1,
     .run = import,
     .options = {output_options, masking_options, redaction_options}},
    {.name = "report",
     .usage = "TAPE -o FILE.html",
     .summary = "Show a tape or a saved run as one HTML page.",
     .example = "report incident.tape -o incident.html",
     .operands = 1,
     .run = report,
     .options = {report_options}},
    {.name = "compare",
     .usage = "TAPE...",
     .summary = "Set how schedulers did with the same pods side by side.",
     .details = "Each TAPE is one side: a recording, or a run that `replay --save` wrote. For "
                "repeats of one side, name a folder of tapes, or put commas between them.",
     .example = "compare incident.tape --json",
     .operands = ANY_NUMBER,
     .run = compare,
     .options = {compare_options, json_options}},
    {0},
};
