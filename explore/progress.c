#include "explore/progress.h"

#include <stdio.h>

#define LOG_PERIOD (15 * SECOND)

nanoseconds progress_elapsed(const struct progress_log *progress)
{
    return time_monotonic() - progress->pool->began;
}

void progress_say(struct progress_log *progress, const char *format, ...)
{
    AUTO_BUFFER line = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&line, format, arguments);
    va_end(arguments);
    pool_erase(progress->pool);
    fprintf(stderr, "kubetape: %s\n", line.data);
    progress->last_said = progress_elapsed(progress);
}

void progress_show(struct progress_log *progress, const char *line)
{
    if (!progress->pool->is_live && progress_elapsed(progress) - progress->last_said >= LOG_PERIOD)
        progress_say(progress, "%s", line);
    pool_draw(progress->pool, line);
}
