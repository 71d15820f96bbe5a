/* Turns COMMAND into the arguments to run. A known program gets what its release needs from a
 * launcher in fixtures/launchers/. The release decides how it is started and which API it is
 * served by default, and nothing else. */
#pragma once

#include "common/base/error.h"

struct yaml;

/* In the words of kube-controller-manager's --controllers. */
#define COLLECTOR_CONTROLLER "garbagecollector"

struct command {
    string_list words;        /* borrowed */
    struct text launcher;     /* absent unless one applies */
    int minor;                /* ANY_RELEASE without a launcher */
    const struct yaml *files; /* a mapping of names to what is written into {folder}; or NULL */
};
typedef VECTOR(struct command) command_list;

/* Finds the launcher, and asks the program for its release. A command that already says where its
 * kubeconfig is gets none. Fails if the program cannot be run. */
bool command_prepare(struct command *command, struct error *error);

/* The release that the program has said it is, or ANY_RELEASE. */
int command_release(const struct command *command);

/* In its words, or in its files. */
bool command_mentions(const struct command *command, const char *part);

/* Whether a launcher, given these `controllers`, starts the collector and no other. */
bool command_runs_only_collector(const struct command *command, const char *controllers);

/* What stands in for {NAME}. */
struct placeholders {
    const char *kubeconfig, *port, *folder, *controllers;
    const char *extender; /* NULL if the run has none */
    const char *webhook_certificates, *webhook_port;
};

/* Writes the launcher's files into the folder, and adds the arguments, then NULL, to `arguments`,
 * which owns them. */
bool command_expand(const struct command *command, const struct placeholders *values,
                    string_list *arguments, struct error *error);
