#include "common/terminal.h"

#include "common/text.h"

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

bool terminal_has_colour(void)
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
