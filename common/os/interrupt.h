/* The one handler of SIGINT, SIGTERM and SIGHUP. It is not libuv's, because most commands run no
 * loop: they block on a file or a pipe, and must tidy up all the same.
 *
 * A signal does the first of these that applies:
 *
 *   1. If the process has a listener, the signal is noted and the listener is woken.
 *   2. After `interrupt_defer`, it is noted for the next listener.
 *   3. The cleanups run, newest first, and the signal then has its usual effect, so that a shell
 *      knows to stop too.
 *
 * A forked process stays deferred, but has neither the listener nor the cleanups of its parent.
 * Under nohup, SIGHUP stays ignored. */
#pragma once

#include <signal.h>

/* Adds a cleanup. `undo` runs in the handler. `context` is borrowed until `interrupt_forget`. */
void interrupt_undo(void (*undo)(void *context), void *context);
void interrupt_forget(const void *context);

/* Adds a cleanup that removes a file or a folder. `path` is copied. */
void interrupt_remove_path(const char *path);
void interrupt_forget_path(const char *path);

/* From now on no signal ends this process or one forked from it. Each ends by its ordinary path. */
void interrupt_defer(void);

/* For the event loop; other code calls `loop_on_interrupt`. A process has one listener at most.
 * `wake` runs in the handler, or at once if a signal has been noted already. */
void interrupt_listen(void (*wake)(void *context), void *context);
void interrupt_stop_listening(void);

/* Returns the signal that was noted last, and forgets it; or 0. */
int interrupt_take(void);

/* Blocks the signals until the end of the scope, so that something can be made and its cleanup
 * added in one step. */
#define INTERRUPTS_WAIT                                                                            \
    __attribute__((cleanup(interrupt_unblock), unused)) sigset_t mask_before = interrupt_block()
sigset_t interrupt_block(void);
void interrupt_unblock(const sigset_t *before);
