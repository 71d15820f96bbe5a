#include "replay/clock/calls.h"

#include "replay/clock/state.h"

static void on_exec(void *context)
{
    struct skipper *self = context;
    self->needs_survey = true;
}

static void on_go_program(void *context, pid_t process)
{
    struct skipper *self = context;
    if (skipper_is_over(self))
        return;
    /* No survey may come to let go of those that have ended. */
    for (size_t i = self->members.count; i--;) {
        if (self->members.items[i]->is_shifted &&
            !skipper_set_clock(self, self->members.items[i])) {
            member_free(self->members.items[i]);
            VECTOR_REMOVE(&self->members, i);
        }
    }
    struct member *member = skipper_member_of(self, process);
    struct error error;
    member_unshift(member);
    member->is_shifted = shift_install(&member->shift, process, self->clock->skipped, &error);
    AUTO_FREE char *name = proc_name(process);
    if (!member->is_shifted && *name)
        skipper_give_up(self, string_format("%s: %s", name, error.message), HARM_NONE);
}

static void on_trouble(void *self, char *reason, bool spoils)
{
    skipper_give_up(self, reason, spoils ? HARM_BROKEN : HARM_NONE);
}

/* It is decided while the call is held, since the whole exchange may be over before the next look.
 */
static bool is_served_outside(struct skipper *self, int port)
{
    inode_list sockets = {0};
    member_add_own_sockets(&sockets);
    enum listener listener = wires_find_listener(&self->wires, port, &sockets);
    if (listener == LISTENER_OUTSIDE) {
        skipper_survey_members(self, &sockets);
        listener = wires_find_listener(&self->wires, port, &sockets);
    }
    free(sockets.items);
    return listener == LISTENER_OUTSIDE;
}

void calls_judge_own(struct skipper *self, const struct address *address)
{
    size_t called = self->wires.called.count;
    bool is_outside = !host_is_loopback(address->host) || is_served_outside(self, address->port);
    self->wires.called.count = called; /* kubetape does not wait for somebody to listen there */
    AUTO_FREE char *name = address_format(address);
    if (is_outside)
        skipper_give_up(self, string_format("a webhook at %s is outside the run", name), HARM_NONE);
}

static void on_connect(void *context, pid_t process, int socket,
                       const struct sockaddr_storage *address)
{
    struct skipper *self = context;
    self->needs_survey = true;
    /* Resolvers connect datagram sockets only to sort addresses. One that stays open is found. */
    if (skipper_is_over(self) ||
        text_starts(text_of(proc_socket_protocol(process, socket).text), "UDP"))
        return;
    struct member *member = skipper_find_member(self, process);
    bool is_shifted = member && skipper_set_clock(self, member);
    AUTO_FREE char *name = proc_name(process);
    struct destination to = wires_destination(address);
    AUTO_FREE char *outside = to.outside;
    if (!*name)
        return;
    if (outside)
        skipper_give_up(self, string_format("%s connects to %s", name, outside), HARM_NONE);
    else if (to.port && !is_shifted)
        skipper_give_up(self, string_format("%s is not a Go program", name), HARM_NONE);
    else if (to.port && is_served_outside(self, to.port))
        skipper_give_up(self,
                        string_format("%s connects to port %d, outside the run", name, to.port),
                        HARM_NONE);
}

const struct gate_events skipper_gate_events = {on_exec, on_go_program, on_trouble, on_connect};
