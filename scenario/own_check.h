/* The step `check`: a shell command of the user's, which looks at the cluster as a client. */
#pragma once

#include "replay/engine/run.h"

/* All zeros is one that is not running. */
struct own_check {
    struct participant_options options;
    struct participant participant;
    char *folder, *log;
    bool has_exited;
};

/* Starts `command` in the folder of the scenario at `path`. Stop it even after a failure. */
bool own_check_start(struct own_check *check, struct run *run, const char *command,
                     const char *path, struct error *error);

/* Appends the last lines that it has written, with " | " between them. */
void own_check_write_output(const struct own_check *check, struct buffer *out);

void own_check_stop(struct own_check *check);
