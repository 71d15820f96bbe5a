/* Runs a command so that nothing it starts can outlive kubetape.
 *
 * A guardian process stands between the two. It adopts whatever the command leaves behind, and ends
 * it all when the command exits or when its channel from kubetape closes, which `kill -9` causes
 * too.
 */
#pragma once

#include "common/base/error.h"
#include "replay/clock/skipper.h"

#include <sys/types.h>

struct process_options {
    char *const *arguments; /* ended by NULL */
    const char *kubeconfig; /* for $KUBECONFIG; may be NULL */
    /* The output is appended here, with its middle left out if it is long. With NULL the command
     * shares kubetape's input, output and terminal. */
    const char *log;
    bool is_in_background;   /* it never gets the terminal */
    struct skipper *skipper; /* that is to move its clock; may be NULL */
};

struct process {
    pid_t guardian; /* 0 unless it has been started, and not yet stopped */
    int report;     /* the channel to the guardian; readable when the command has exited */
    bool has_terminal;
    struct followed *followed; /* by the skipper; or NULL */
};

/* Keeps nothing of `options`. A process that has started must be stopped, even once it has exited.
 */
bool process_start(struct process *process, struct process_options options, struct error *error);

/* Blocks until the command exits, and gives its status as `waitpid` does. */
int process_status(struct process *process);

/* Returns once every process has gone. Without `is_sudden` they get SIGTERM and two seconds. */
void process_stop(struct process *process, bool is_sudden);

/* For a short command and a caller that runs no loop. Blocks until it exits or `timeout` has
 * passed, and then stops it. Fails only if it cannot be started. */
bool process_run(struct process_options options, nanoseconds timeout, struct error *error);

/* "exited with code 2", or "was killed by SIGSEGV". The caller frees it. */
char *process_describe(int status);

/* As a shell would give it. */
int process_exit_code(int status);
