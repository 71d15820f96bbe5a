#include "recorder/progress.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#define TERMINAL_PERIOD (SECOND / 2)
#define LOG_PERIOD (10 * SECOND)
#define CLEAR_LINE "\r\033[K"

void progress_tell(struct progress *progress, const char *format, ...)
{
    nanoseconds now = time_monotonic();
    if (now < progress->due)
        return;
    bool is_first = !progress->due, is_terminal = isatty(STDERR_FILENO);
    progress->due = now + (is_terminal ? TERMINAL_PERIOD : LOG_PERIOD);
    if (is_first)
        return;
    va_list arguments;
    va_start(arguments, format);
    fputs(is_terminal ? CLEAR_LINE "kubetape: " : "kubetape: ", stderr);
    vfprintf(stderr, format, arguments);
    fputs(is_terminal ? "" : "\n", stderr);
    va_end(arguments);
    progress->is_on_screen = is_terminal;
}

void progress_clear(struct progress *progress)
{
    if (progress->is_on_screen)
        fputs(CLEAR_LINE, stderr);
    progress->is_on_screen = false;
}
