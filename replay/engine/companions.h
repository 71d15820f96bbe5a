/* The programs that start with the subject and are not judged, such as a scheduler's controller. */
#pragma once

#include "replay/harness/participant.h"

struct companion {
    struct participant_options options;
    struct participant participant;
    struct companions *all;
};

struct companions {
    struct companion *items;
    size_t count;
    /* One has failed. It takes `how`, such as "the companion x exited with code 1". One that exits
     * with 0 has done its job. */
    void (*on_failure)(void *context, int status, char *how);
    void *context;
};

/* Set the last two members first. `commands` and `log`, which may be NULL, are borrowed. Close them
 * even after a failure. */
bool companions_start(struct companions *companions, const command_list *commands, const char *log,
                      struct harness *harness, struct error *error);

/* Ends their processes. Zeros can be closed too, and so can those that are closed. */
void companions_close(struct companions *companions);
