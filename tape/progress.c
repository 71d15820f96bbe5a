#include "tape/progress.h"

#include "common/base/printable.h"
#include "common/os/terminal.h"

#include <stdio.h>

#define TERMINAL_PERIOD (SECOND / 2)
#define LOG_PERIOD (10 * SECOND)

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
    printable_vline(&line, format, arguments);
    va_end(arguments);
    if (is_terminal) {
        terminal_erase(0);
        fprintf(stderr, "%.*s", TEXT_ARG(terminal_fit(text_trim(buffer_text(&line)))));
    } else {
        fputs(line.data, stderr);
    }
    progress->is_on_screen = is_terminal;
}

void progress_clear(struct progress *progress)
{
    if (progress->is_on_screen)
        terminal_erase(0);
    progress->is_on_screen = false;
}
