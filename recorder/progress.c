#include "recorder/progress.h"

#include "common/buffer.h"
#include "common/terminal.h"

#include <stdio.h>

#define TERMINAL_PERIOD (SECOND / 2)
#define LOG_PERIOD (10 * SECOND)
#define CLEAR_LINE "\r\033[K"

void progress_tell(struct progress *progress, const char *format, ...)
{
    nanoseconds now = time_monotonic();
    if (now < progress->due)
        return;
    bool is_first = !progress->due, is_terminal = terminal_can_redraw();
    progress->due = now + (is_terminal ? TERMINAL_PERIOD : LOG_PERIOD);
    if (is_first)
        return;
    AUTO_BUFFER line = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_add(&line, "kubetape: ");
    buffer_vprintf(&line, format, arguments);
    va_end(arguments);
    if (is_terminal) /* a line that wraps could not be cleared */
        fprintf(stderr, CLEAR_LINE "%.*s", (int)terminal_size().columns - 1, line.data);
    else
        fprintf(stderr, "%s\n", line.data);
    progress->is_on_screen = is_terminal;
}

void progress_clear(struct progress *progress)
{
    if (progress->is_on_screen)
        fputs(CLEAR_LINE, stderr);
    progress->is_on_screen = false;
}
