#include "tools/kubetape/output.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

/* stdio keeps only a flag, and errno is long gone by the end. */
static int first_failure;

static ssize_t write_all(UNUSED void *cookie, const char *data, size_t size)
{
    size_t done = 0;
    while (done < size && !first_failure) {
        ssize_t written = write(STDOUT_FILENO, data + done, size - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno == EAGAIN) /* whoever shares the pipe has made it non-blocking */
            poll(&(struct pollfd){.fd = STDOUT_FILENO, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            first_failure = errno;
    }
    return (ssize_t)done;
}

void output_open(void)
{
    /* Each is opened the wrong way round, so that using it still fails. */
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
    stdout = memory_check(fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_all}));
    setvbuf(stdout, NULL, isatty(STDOUT_FILENO) ? _IOLBF : _IOFBF, BUFSIZ);
}

bool output_close(struct error *error)
{
    fflush(stdout);
    return !first_failure || first_failure == EPIPE ||
           fail(error, "cannot write the output: %s", strerror(first_failure));
}
