#include "replay/envtest/parent.h"

#include "common/os/file.h"

#include <fcntl.h>
#include <unistd.h>

#define PERIOD (250 * MILLISECOND)

void parent_share_errors(void)
{
    if (!file_is_same("/proc/self/fd/2", "/dev/null"))
        return;
    AUTO_FREE char *path = string_format("/proc/%d/fd/2", (int)getppid());
    /* A pipe that nobody reads any more must not hold it up. */
    int descriptor = open(path, O_WRONLY | O_APPEND | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return;
    fcntl(descriptor, F_SETFL, O_APPEND);
    dup2(descriptor, STDERR_FILENO);
    close(descriptor);
}

/* The kernel's signal for this comes when a thread of the parent ends, which Go's may at any time.
 */
static void look(void *context)
{
    struct parent_watch *self = context;
    if (getppid() == self->parent)
        timer_after(loop_clock(self->loop), &self->timer, PERIOD);
    else
        loop_stop(self->loop);
}

void parent_watch_start(struct parent_watch *self, struct loop *loop)
{
    *self = (struct parent_watch){loop, getppid(), {.fire = look, .context = self}};
    look(self);
}

void parent_watch_stop(struct parent_watch *self)
{
    timer_stop(loop_clock(self->loop), &self->timer);
}
