/* The rows of the table of commands, and how to find one. The table drives parsing, --help, the
 * manual page and completion alike.
 *
 * A new command is a row of its family's table, and a function that calls the library. main.c
 * lists the families, and hands the list to whatever needs them all. */
#pragma once

#include "tools/kubetape/settings.h"

enum { ANY_NUMBER = -1 };

struct family;

struct subcommand {
    const char *name;    /* one word, or a group's word and its own */
    const char *usage;   /* or NULL. Its first word names the operands, as values.c knows them */
    const char *summary; /* one line, which makes sense alone */
    const char *details; /* a paragraph, or NULL */
    const char *example; /* what follows "kubetape ". The tests run it */
    int operands;
    bool is_filter; /* it only prints a stream, so it ends by SIGPIPE when its reader does */
    int (*run)(struct settings *settings, struct error *error); /* returns the exit code */
    /* In place of `run`, for a command that describes the others. */
    int (*describe)(const struct family *families, struct settings *settings, struct error *error);
    const struct option *options[14];
};

/* A list of them ends with a row whose title is NULL. */
struct family {
    const char *title;
    const struct subcommand *commands; /* ends with a row whose name is NULL */
};

#define SUBCOMMANDS_EACH(row, families)                                                            \
    for (const struct family *row##_family = families; row##_family->title; row##_family++)        \
        for (const struct subcommand *row = row##_family->commands; row->name; row++)

/* Whether `word` only starts the names of commands, as "tape" does. */
bool subcommand_is_group(const struct family *families, const char *word);

/* The second word of its name if the first is `group`; else an absent text. */
struct text subcommand_within(const struct subcommand *subcommand, const char *group);

/* Moves `*words`, which ends with NULL and is not empty, past the name. NULL if there is none such.
 */
const struct subcommand *subcommand_find(const struct family *families, char ***words,
                                         struct error *error);

bool subcommand_runs_program(const struct subcommand *subcommand);

static inline int code_for(bool ok)
{
    return ok ? OUTCOME_PASSED : OUTCOME_BAD_INPUT;
}

static inline int refuse(struct error *error, const char *why)
{
    error_set(error, "%s", why);
    return OUTCOME_BAD_INPUT;
}
