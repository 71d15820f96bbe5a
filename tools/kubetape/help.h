/* The table of commands, put into words: for a terminal, for man, and for a shell. */
#pragma once

#include "tools/kubetape/commands.h"

#define TAGLINE "record a Kubernetes cluster, replay it to a program with faults, and judge it"
#define FAULT_GRAMMAR "A fault is a kind, then key=value words, all in one argument:"
#define FAULT_EXAMPLE "--fault 'status code=500 resource=pods/binding count=1'"

/* Each appends to `out`. */
void help_write_overview(struct buffer *out);
void help_write_usage(const struct subcommand *subcommand, struct buffer *out);
void help_write_command(const struct subcommand *subcommand, struct buffer *out);
void help_write_fault_keys(const struct fault_kind *kind, struct buffer *out);

/* Prints what `words`, which ends with NULL, names: a command, a group, "faults", or nothing. */
bool help_print(char **words, struct error *error);

/* Appends kubetape(1) in roff. Fails if the tables use a value that values.c does not explain. */
bool manual_write(struct buffer *out, struct error *error);

/* Appends what may come at the end of `line`, a command line as it has been typed so far:
 *
 *   line 1   what the shell should add itself: "nothing", "files", "folders", or "command N" if
 *            the line's words from the Nth on, counted from 1, are a command of their own
 *   line 2   the stem: the end of the last word, unquoted, with which every offer starts
 *   others   an offer, a tab, and what it means. After one that ends in "=" the word goes on */
void completion_write(const char *line, struct buffer *out);
