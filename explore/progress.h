/* What an exploration says on standard error while it runs. */
#pragma once

#include "scenario/suite/pool.h"

/* Set the pool, which it borrows. */
struct progress_log {
    struct pool *pool;
    nanoseconds last_said; /* since the pool was opened */
};

/* Since the pool was opened. */
nanoseconds progress_elapsed(const struct progress_log *progress);

/* A line that stays. */
void progress_say(struct progress_log *progress, const char *format, ...) PRINTF(2, 3);

/* Redraws the line on a terminal. Elsewhere it says it now and then. */
void progress_show(struct progress_log *progress, const char *line);
