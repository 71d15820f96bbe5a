/* Gives a Go program a clock that kubetape can set ahead.
 *
 * Go reads the time through the vDSO, a small library that the kernel maps into each process. While
 * the process is stopped at its `exec`, the vDSO's symbol for `clock_gettime` is pointed at a stub
 * that adds an offset. A shared library that calls it still gets the real time, because C waits
 * until absolute times, which the kernel measures on the real clock. */
#pragma once

#include "common/base/times.h"

#include <sys/types.h>

/* Whether this build has a stub for its processor. */
extern const bool shift_is_supported;

struct shift {
    pid_t process;
    int memory;      /* bound to one program: another `exec`, or a reused id, cannot be reached */
    uint64_t offset; /* its address */
};

/* Whether Go has made the file, or it says that it may be treated so; and it is for this processor.
 */
bool shift_suits(const char *program);

/* The caller must be tracing the process, which has stopped at its `exec`. */
bool shift_install(struct shift *shift, pid_t process, nanoseconds offset, struct error *error);

/* Both fail once the program has gone. */
bool shift_set(const struct shift *shift, nanoseconds offset);
bool shift_read(const struct shift *shift, uint64_t address, void *out, size_t size);

void shift_close(struct shift *shift);
