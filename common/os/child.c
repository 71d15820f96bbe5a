#include "common/os/child.h"

#include <assert.h>
#include <errno.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

pid_t child_start(void (*run)(void *context, int channel), void *context, int *channel,
                  struct error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        error_set(error, "cannot start a process: %s", strerror(errno));
        return 0;
    }
    fflush(NULL); /* or the child would print it again */
    pid_t child = fork();
    if (child == 0) {
        close(ends[0]);
        run(context, ends[1]);
        exit(0); /* and not _exit, so that a sanitizer looks for leaks */
    }
    if (child < 0) {
        error_set(error, "cannot start a process: %s", strerror(errno));
        close(ends[0]);
        close(ends[1]);
        return 0;
    }
    close(ends[1]);
    *channel = ends[0];
    return child;
}

int child_wait(pid_t child, int channel)
{
    assert(child > 0);
    close(channel);
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return status;
}
