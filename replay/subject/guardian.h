/* The process that stands between kubetape and a command. Only process.c starts one.
 *
 * They exchange integers over a channel. The guardian sends 0 once the command runs, or else an
 * errno; and later the command's status, once every process has gone. It is sent the order to stop
 * the command: at once for 1, and gently for 0 or the end of the channel.
 *
 * It does not use libuv. `uv_spawn` cannot give the command a process group within our session, nor
 * the terminal, nor have it killed if the guardian is. And libuv reaps only what it has started,
 * while the guardian adopts orphans. */
#pragma once

#include "common/base/error.h"

#include <sys/types.h>

struct guardian_options {
    char *const *arguments; /* ended by NULL */
    const char *kubeconfig; /* may be NULL */
    int log;                /* a descriptor, or -1 to share our input and output */
    int gate;               /* a socket for `gate_install`, or -1 */
    bool takes_terminal;
};

/* As `child_start`. The guardian blocks every signal, so that it outlasts whatever ends kubetape.
 */
pid_t guardian_start(struct guardian_options options, int *channel, struct error *error);

/* Does nothing if the other side has gone. */
void guardian_send(int channel, int value);

/* Blocks. False if the other side has gone. */
bool guardian_receive(int channel, int *value);
