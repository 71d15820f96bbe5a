/* What a scenario says of the programs and the server that it runs with. */
#pragma once

#include "replay/engine/run.h"
#include "scenario/reading.h"

#define SURROUNDINGS_KEYS "controllers,flags,companions,simulate,api-version"

/* The nodes are the scenario's, and each may be NULL. The first two may be mappings by release. */
struct surroundings {
    const struct yaml *controllers, *flags, *companions;
    unsigned simulators;
    int minor; /* or ANY_RELEASE */
};

/* It needs no server. */
bool surroundings_read(const struct reading *reading, const struct yaml *root,
                       struct surroundings *surroundings);

/* The commands of one run, to which its options point. */
struct run_commands {
    string_list subject;
    command_list companions; /* the user's, whose words are borrowed, and then the scenario's */
    size_t borrowed;
};

/* Adds them to the user's options, where those do not say otherwise. `path` is the scenario's.
 * `commands` starts as zeros. Free it after the run, even after a failure. */
bool surroundings_apply(const struct surroundings *surroundings, const char *path,
                        struct run_options *options, struct run_commands *commands,
                        struct error *error);
void run_commands_free(struct run_commands *commands);
