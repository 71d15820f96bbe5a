/* The command that shows a tape. */
#include "replay/report/report.h"
#include "common/file.h"
#include "tools/kubetape/commands.h"

static const struct option report_options[] = {
    {"output", 'o', "FILE", option_string, AT(output), "the page to write"},
    {0},
};

static int report(struct settings *settings, struct error *error)
{
    const char *tape = settings->line.operands.items[0];
    if (!settings->output)
        return refuse(error, "name the page with -o FILE.html");
    if (file_is_same(tape, settings->output))
        return refuse(error, "-o names the tape itself, which the page would replace");
    return code_for(report_write(tape, settings->output, error));
}

const struct subcommand report_commands[] = {
    {"report",
     "TAPE -o FILE.html",
     "Show a tape or a saved run as one HTML page.",
     "report incident.tape -o incident.html",
     1,
     report,
     {report_options}},
    {0},
};
