#include "replay/clock/followed.h"

#include "replay/clock/calls.h"
#include "replay/clock/state.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

static void serve_gate(void *context)
{
    struct followed *followed = context;
    if (!gate_serve(&followed->gate)) {
        loop_poll_free(followed->poll);
        followed->poll = NULL;
    }
    if (followed->gate.tracees.count)
        timer_after(followed->skipper->clock, &followed->tracees, MILLISECOND);
}

struct followed *skipper_expect(struct skipper *self, int *socket)
{
    int ends[2];
    if (skipper_is_over(self))
        return NULL;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) {
        skipper_give_up(self, string_format("cannot make a socket: %s", strerror(errno)),
                        HARM_NONE);
        return NULL;
    }
    struct followed *followed = NEW(struct followed);
    *followed = (struct followed){
        .skipper = self, .handover = ends[0], .tracees = {.fire = serve_gate, .context = followed}};
    *socket = ends[1];
    return followed;
}

void followed_start(struct followed *followed, pid_t guardian, int socket)
{
    struct skipper *self = followed->skipper;
    struct error error;
    close(socket);
    bool is_open =
        gate_open(&followed->gate, followed->handover, &skipper_gate_events, self, &error);
    close(followed->handover);
    if (!is_open) {
        skipper_give_up(self, string_copy(error.message), HARM_NONE);
        return;
    }
    followed->guardian = guardian;
    followed->poll =
        loop_poll_new(self->loop, followed->gate.listener, LOOP_READABLE, serve_gate, followed);
    VECTOR_PUSH(&self->commands, followed);
    skipper_member_of(self, guardian)->is_guardian = true;
    self->needs_survey = true;
    self->is_idle = false;
}

void followed_await(struct followed *followed, int descriptor)
{
    struct pollfd sources[] = {{.fd = descriptor, .events = POLLIN}, {.events = POLLIN}};
    while (followed->guardian && !sources[0].revents) {
        sources[1].fd = followed->poll ? followed->gate.listener : -1;
        poll(sources, COUNT(sources), followed->gate.tracees.count ? 1 : -1);
        serve_gate(followed);
    }
}

void followed_end(struct followed *followed, int descriptor)
{
    struct skipper *self = followed->skipper;
    VECTOR_EACH (member, &self->members)
        member_wake(*member, NEVER);
    followed_await(followed, descriptor);
    for (size_t i = self->commands.count; i--;)
        if (self->commands.items[i] == followed)
            VECTOR_REMOVE(&self->commands, i);
    self->needs_survey = true;
    self->is_idle = false;
    timer_stop(self->clock, &followed->tracees);
    loop_poll_free(followed->poll);
    gate_close(&followed->gate);
    free(followed);
}
