#include "common/os/terminal.h"

#include "common/base/encoding.h"
#include "common/base/printable.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_capable(int stream)
{
    return isatty(stream) && !string_equal(getenv("TERM"), "dumb");
}

static bool is_output_piped(void)
{
    struct stat status;
    return fstat(STDOUT_FILENO, &status) == 0 &&
           (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
}

static bool has_colour(void)
{
    return is_capable(STDOUT_FILENO) && !text_of(getenv("NO_COLOR")).size;
}

/* A reader such as tee prints when it likes, and its lines would be erased in place of ours. */
bool terminal_can_redraw(void)
{
    return is_capable(STDERR_FILENO) && !is_output_piped();
}

bool terminal_shows_output(void)
{
    return isatty(STDOUT_FILENO) || (isatty(STDERR_FILENO) && is_output_piped());
}

struct terminal_size terminal_size(void)
{
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    return (struct terminal_size){window.ws_col ? window.ws_col : 80,
                                  window.ws_row ? window.ws_row : 24};
}

struct text terminal_fit(struct text line)
{
    return utf8_truncate(line, terminal_size().columns - 1);
}

void terminal_print(const char *format, ...)
{
    AUTO_BUFFER line = {0};
    va_list arguments;
    va_start(arguments, format);
    printable_vline(&line, format, arguments);
    va_end(arguments);
    fputs(line.data, stdout);
}

void terminal_tell(const char *format, ...)
{
    AUTO_BUFFER line = {0};
    buffer_add(&line, "kubetape: ");
    va_list arguments;
    va_start(arguments, format);
    printable_vline(&line, format, arguments);
    va_end(arguments);
    fputs(line.data, stderr);
}

void terminal_print_coloured(enum colour colour, const char *word)
{
    if (!has_colour()) {
        fputs(word, stdout);
        return;
    }
    fflush(stdout);
    dprintf(STDOUT_FILENO, "\033[%dm", colour);
    fputs(word, stdout);
    fflush(stdout);
    dprintf(STDOUT_FILENO, "\033[0m");
}

/* The carriage return is for the echo of a key such as Ctrl-C, which has moved the cursor. */
void terminal_erase(int lines)
{
    if (lines)
        dprintf(STDERR_FILENO, "\r\033[%dA\033[J", lines);
    else
        dprintf(STDERR_FILENO, "\r\033[K");
}
