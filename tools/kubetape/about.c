/* The commands that are about kubetape itself: help, version, manual and completion. */
#include "common/base/embedded.h"
#include "tools/kubetape/completion.h"
#include "tools/kubetape/families.h"
#include "tools/kubetape/help.h"
#include "tools/kubetape/manual.h"

#include <stdio.h>

static int print(struct text text)
{
    fwrite(text.data, 1, text.size, stdout);
    return OUTCOME_PASSED;
}

static int help(const struct family *families, struct settings *settings, struct error *error)
{
    VECTOR_PUSH(&settings->line.operands, NULL);
    return code_for(help_print(families, settings->line.operands.items, error));
}

static int print_version(UNUSED struct settings *settings, UNUSED struct error *error)
{
    return print(TEXT("kubetape " KUBETAPE_VERSION "\n"));
}

static int print_manual(const struct family *families, UNUSED struct settings *settings,
                        struct error *error)
{
    AUTO_BUFFER page = {0};
    return manual_write(families, &page, error) ? print(buffer_text(&page)) : OUTCOME_INCONCLUSIVE;
}

static int print_bash(UNUSED struct settings *settings, UNUSED struct error *error)
{
    return print(embedded_find("fixtures/completion/kubetape.bash"));
}

static int print_zsh(UNUSED struct settings *settings, UNUSED struct error *error)
{
    return print(embedded_find("fixtures/completion/kubetape.zsh"));
}

static int print_offers(const struct family *families, struct settings *settings,
                        UNUSED struct error *error)
{
    AUTO_BUFFER offers = {0};
    completion_write(families, settings->line.operands.items[0], &offers);
    return print(buffer_text(&offers));
}

const struct subcommand about_commands[] = {
    {.name = "help",
     .usage = "[TOPIC]",
     .summary = "Explain a command, or the kinds of fault.",
     .example = "help faults",
     .operands = ANY_NUMBER,
     .describe = help},
    {.name = "version",
     .summary = "Print the version, as --version does.",
     .example = "version",
     .run = print_version},
    {.name = "manual",
     .summary = "Print the manual page, in roff.",
     .example = "manual | man -l -",
     .describe = print_manual},
    {.name = "completion bash",
     .summary = "Print the script that makes Tab work in bash.",
     .details = "An installed kubetape has this in place. Otherwise source it from ~/.bashrc.",
     .example = "completion bash >kubetape.bash",
     .run = print_bash},
    {.name = "completion zsh",
     .summary = "Print the script that makes Tab work in zsh.",
     .details = "An installed kubetape has this in place. Otherwise put it in a folder of $fpath, "
                "or source it after compinit.",
     .example = "completion zsh >_kubetape",
     .run = print_zsh},
    {.name = "completion offers",
     .usage = "LINE",
     .summary = "List what may come next on a line, for those scripts.",
     .example = "completion offers 'kubetape serve --fault ho'",
     .operands = 1,
     .describe = print_offers},
    {0},
};
