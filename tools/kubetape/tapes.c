/* The commands that make and read tapes. */
#include "replay/tapes/tapes.h"
#include "tools/kubetape/commands.h"

static const struct option record_options[] = {
    {"kubeconfig", 0, "FILE", option_string, AT(record.kubeconfig),
     "in place of $KUBECONFIG or ~/.kube/config"},
    {"context", 0, "NAME", option_string, AT(record.context), "in place of the current context"},
    {"resources", 0, "A,B", option_string, AT(record.resources),
     "only these (every one that can be watched)"},
    {"namespace", 'n', "NAME", option_string, AT(record.namespace),
     "only this one, and what is in none"},
    {"duration", 0, "D", read_length, AT(record.duration),
     "stop after this long (at SIGINT or SIGTERM)"},
    {0},
};

static const struct option output_options[] = {
    {"output", 'o', "TAPE", option_string, AT(output), "the new tape"},
    {0},
};

static int record(struct settings *settings, struct error *error)
{
    settings->record.output = settings->output;
    return settings->output ? (int)recorder_run(&settings->record, error)
                            : refuse(error, "name the new tape with -o TAPE");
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

const struct subcommand tape_commands[] = {
    {"record",
     "-o TAPE",
     "Record a real cluster.",
     "record -o incident.tape --duration 10m",
     0,
     record,
     {output_options, record_options}},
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
    {0},
};
