/* Says on standard error how long work is going. Work that is soon over says nothing. */
#pragma once

#include "common/base/times.h"

/* All zeros is one that has yet to begin. */
struct progress {
    nanoseconds due;
    bool is_on_screen;
};

/* Cheap enough to call for each record. A terminal gets one line that changes, and a log a line
 * now and then. */
void progress_tell(struct progress *progress, const char *format, ...) PRINTF(2, 3);

/* Makes room for other output. */
void progress_clear(struct progress *progress);
