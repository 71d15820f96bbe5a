/* The process that stands between kubetape and a command. Only process.c starts one.
 *
 * They exchange integers over two pipes. On `report` it sends 0 once the command runs, or else an
 * errno; and later the command's status, once every process has gone. On `control` it is told to
 * stop the command: at once for 1, and gently for 0 or the end of the pipe. */
#pragma once

#include "replay/subject/process.h"

/* Call it in a new child that has every signal blocked, so that it outlasts whatever ends kubetape.
 * It closes all other descriptors but the standard ones. `log` may be -1. */
_Noreturn void guardian_run(struct process_options options, bool takes_terminal, int control,
                            int report, int log);

void guardian_send(int descriptor, int value);

/* Blocks. False if the other side has gone. */
bool guardian_receive(int descriptor, int *value);
