/* The table of commands, put into words for a terminal. The manual page shares some of them. */
#pragma once

#include "tools/kubetape/commands.h"

#define TAGLINE "record a Kubernetes cluster, replay it to a program with faults, and judge it"
#define FAULT_GRAMMAR "A fault is a kind, then key=value words, all in one argument:"
#define FAULT_EXAMPLE "--fault 'status code=500 resource=pods/binding count=1'"

/* Each appends to `out`. */
void help_write_overview(const struct family *families, struct buffer *out);
void help_write_usage(const struct subcommand *subcommand, struct buffer *out);
void help_write_command(const struct subcommand *subcommand, struct buffer *out);
void help_write_fault_keys(const struct fault_kind *kind, struct buffer *out);

/* Prints what `words`, which ends with NULL, names: a command, a group, "faults", or nothing. */
bool help_print(const struct family *families, char **words, struct error *error);
