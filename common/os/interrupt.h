/* What is tidied away if SIGINT, SIGTERM or SIGHUP ends the process.
 *
 * While a loop or a pool takes these signals, the program ends by its ordinary path and none of
 * this happens. At any other time the duties are done, newest first, and the signal then has its
 * usual effect, so that a shell knows to stop too. A forked process does only the duties that it
 * added. */
#pragma once

#include <signal.h>

/* `undo` runs in a signal handler. `context` is borrowed until `interrupt_forget`. */
void interrupt_undo(void (*undo)(void *context), void *context);
void interrupt_forget(const void *context);

/* The same for a file or a folder that is to be removed. `path` is copied. */
void interrupt_remove_path(const char *path);
void interrupt_forget_path(const char *path);

/* Takes those of the signals that have their usual effect, as after a loop has let go of them. */
void interrupt_take_signals(void);

/* Keeps the signals waiting until the end of the scope, so that something can be made and its duty
 * added in one step. */
#define INTERRUPTS_WAIT                                                                            \
    __attribute__((cleanup(interrupt_admit), unused)) sigset_t mask_before = interrupt_block()
sigset_t interrupt_block(void);
void interrupt_admit(const sigset_t *before);

/* The three signals, less SIGHUP under nohup. */
sigset_t interrupt_signals(void);
