/* A new command is a row of its family's table, and a function that calls the library. */
#pragma once

#include "tools/kubetape/settings.h"

enum { ANY_NUMBER = -1 };

struct subcommand {
    const char *name, *usage, *summary, *example;
    int operands;
    int (*run)(struct settings *settings, struct error *error); /* returns the exit code */
    const struct option *options[12];
};

/* Each ends with a row whose name is NULL. */
extern const struct subcommand control_commands[];
extern const struct subcommand server_commands[], test_commands[], report_commands[],
    tape_commands[];

static inline int code_for(bool ok)
{
    return ok ? OUTCOME_PASSED : OUTCOME_BAD_INPUT;
}

static inline int refuse(struct error *error, const char *why)
{
    error_set(error, "%s", why);
    return OUTCOME_BAD_INPUT;
}
