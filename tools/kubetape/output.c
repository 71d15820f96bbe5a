#include "tools/kubetape/output.h"

#include "common/base/encoding.h"
#include "common/base/printable.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

struct output {
    int descriptor;
    int first_failure;        /* stdio keeps only a flag, and errno is long gone by the end */
    struct buffer unfinished; /* the first bytes of a character */
    struct buffer printable;
};

static struct output results = {.descriptor = STDOUT_FILENO},
                     messages = {.descriptor = STDERR_FILENO};

static bool write_all(struct output *output, struct text text)
{
    while (text.size) {
        ssize_t written = write(output->descriptor, text.data, text.size);
        if (written >= 0)
            text = text_from(text, (size_t)written);
        else if (errno == EAGAIN) /* whoever shares the pipe has made it non-blocking */
            poll(&(struct pollfd){.fd = output->descriptor, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return false;
    }
    return true;
}

static ssize_t write_printable(void *cookie, const char *data, size_t size)
{
    struct output *output = cookie;
    /* Results with a hole in them would mislead, but a later message is still worth a try. */
    if (output == &results && output->first_failure)
        return 0;
    buffer_append(&output->unfinished, (struct text){data, size});
    struct text whole = utf8_truncate(buffer_text(&output->unfinished), SIZE_MAX);
    buffer_truncate(&output->printable, 0);
    printable_append_lines(&output->printable, whole);
    buffer_consume(&output->unfinished, whole.size);
    if (write_all(output, buffer_text(&output->printable)))
        return (ssize_t)size;
    output->first_failure = errno;
    return 0;
}

static FILE *open_stream(struct output *output, int buffering)
{
    /* "Out of memory" has to get through as well. */
    buffer_reserve(&output->unfinished, BUFSIZ);
    buffer_reserve(&output->printable, BUFSIZ);
    FILE *stream =
        memory_check(fopencookie(output, "w", (cookie_io_functions_t){.write = write_printable}));
    setvbuf(stream, NULL, buffering, BUFSIZ);
    return stream;
}

void output_open(void)
{
    /* Each is opened the wrong way round, so that using it still fails. */
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
    stdout = open_stream(&results, isatty(STDOUT_FILENO) ? _IOLBF : _IOFBF);
    stderr = open_stream(&messages, _IONBF);
}

bool output_close(struct error *error)
{
    fflush(stdout);
    if (!results.first_failure || results.first_failure == EPIPE)
        return true;
    return fail(error, "cannot write the output: %s", strerror(results.first_failure));
}
