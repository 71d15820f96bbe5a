#include "replay/clock/skipper.h"

#include "replay/clock/gate.h"
#include "replay/clock/member.h"
#include "replay/clock/shift.h"

#include <assert.h>
#include <errno.h>
#include <poll.h>
#include <unistd.h>

/* By how much a thread may be woken late, so that it seldom finds that its time has not come. */
#define LATENESS MILLISECOND
/* The clocks of two machines may differ by as much. */
#define HARMLESS_SKEW SECOND
/* The pause before the next look at a busy run. It doubles from one to the other. */
#define SHORTEST_PAUSE (MILLISECOND / 8)
#define LONGEST_PAUSE (8 * MILLISECOND)
/* What holds the clock back for less than this is not worth a word. */
#define NOTICEABLE SECOND

struct followed {
    struct skipper *skipper;
    pid_t guardian; /* 0 unless the gate is open */
    int handover;   /* our end of the socket, until then */
    struct gate gate;
    struct loop_poll *poll;
    struct timer tracees;
};

struct skipper {
    struct loop *loop;
    struct clock *clock;
    const struct skipper_events *events;
    void *context;
    struct wires wires;
    char *hindrance;
    bool has_given_up;
    enum harm harm;

    VECTOR(struct followed *) commands;
    VECTOR(struct member *) members;
    struct timer wake;
    bool needs_survey;
    char *obstacle; /* a reason to hold the clock back that the last survey found; or NULL */

    bool is_idle;           /* at the last look */
    uint64_t loop_events;   /* at the last turn of the loop */
    nanoseconds pause;      /* in real time */
    nanoseconds held_since; /* or NEVER */
};

/* Takes `reason`. */
static void set_hindrance(struct skipper *self, char *reason)
{
    bool is_first = !self->hindrance;
    string_replace(&self->hindrance, reason);
    if (is_first)
        self->events->on_hindered(self->context);
}

/* Takes `reason`. From now on nothing is skipped. The harm is at least that of the clocks' skew. */
static void give_up(struct skipper *self, char *reason, enum harm harm)
{
    if (harm == HARM_NONE && self->clock->skipped > HARMLESS_SKEW)
        harm = HARM_SKEWED;
    bool is_worse = harm > self->harm;
    if (is_worse || !self->has_given_up)
        set_hindrance(self, reason);
    else
        free(reason);
    self->has_given_up = true;
    self->harm = MAX(self->harm, harm);
    if (is_worse)
        self->events->on_harm(self->context, harm);
}

/* Members */

static struct member *find_member(const struct skipper *self, pid_t process)
{
    VECTOR_EACH (member, &self->members)
        if ((*member)->process == process)
            return *member;
    return NULL;
}

static struct member *member_of(struct skipper *self, pid_t process)
{
    struct member *member = find_member(self, process);
    if (!member) {
        member = member_new(process, self->clock->now);
        VECTOR_PUSH(&self->members, member);
    }
    return member;
}

/* Whether it has the run's time, which it is given anew. */
static bool set_clock(const struct skipper *self, struct member *member)
{
    if (member->is_shifted && !shift_set(&member->shift, self->clock->skipped))
        member_unshift(member);
    return member->is_shifted;
}

/* Finds the processes anew, and the sockets that they have. */
static void survey_members(struct skipper *self, inode_list *sockets)
{
    SCOPED(number_list_free) number_list found = {0};
    VECTOR_EACH (member, &self->members)
        (*member)->is_found = false;
    string_replace(&self->obstacle, NULL);
    VECTOR_EACH (command, &self->commands)
        VECTOR_PUSH(&found, (*command)->guardian);
    for (size_t i = 0; i < found.count; i++) {
        struct member *member = member_of(self, found.items[i]);
        member->is_found = true;
        set_clock(self, member);
        AUTO_FREE char *outer = member_survey(member, &found, sockets);
        AUTO_FREE char *name = outer ? proc_name(member->process) : NULL;
        if (outer)
            string_replace(&self->obstacle, string_format("%s has %s open", name, outer));
    }
    member_add_own_sockets(sockets);
    /* A list of children may miss one while they come and go, and a clock must not be lost. */
    for (size_t i = self->members.count; i--;) {
        struct member *member = self->members.items[i];
        if (!member->is_found && !set_clock(self, member)) {
            member_free(member);
            VECTOR_REMOVE(&self->members, i);
        }
    }
}

/* What happens at the gate */

static void on_exec(void *context)
{
    struct skipper *self = context;
    self->needs_survey = true;
}

/* Whether no program needs its clock set, now or later. */
static bool is_over(const struct skipper *self)
{
    return self->has_given_up && !self->clock->skipped;
}

static void on_go_program(void *context, pid_t process)
{
    struct skipper *self = context;
    if (is_over(self))
        return;
    /* No survey may come to let go of those that have ended. */
    for (size_t i = self->members.count; i--;) {
        if (self->members.items[i]->is_shifted && !set_clock(self, self->members.items[i])) {
            member_free(self->members.items[i]);
            VECTOR_REMOVE(&self->members, i);
        }
    }
    struct member *member = member_of(self, process);
    struct error error;
    member_unshift(member);
    member->is_shifted = shift_install(&member->shift, process, self->clock->skipped, &error);
    AUTO_FREE char *name = proc_name(process);
    if (!member->is_shifted && *name)
        give_up(self, string_format("%s: %s", name, error.message), HARM_NONE);
}

static void on_trouble(void *self, char *reason, bool spoils)
{
    give_up(self, reason, spoils ? HARM_BROKEN : HARM_NONE);
}

/* It is decided while the call is held, since the whole exchange may be over before the next look.
 */
static bool is_served_outside(struct skipper *self, int port)
{
    inode_list sockets = {0};
    member_add_own_sockets(&sockets);
    enum listener listener = wires_find_listener(&self->wires, port, &sockets);
    if (listener == LISTENER_OUTSIDE) {
        survey_members(self, &sockets);
        listener = wires_find_listener(&self->wires, port, &sockets);
    }
    free(sockets.items);
    return listener == LISTENER_OUTSIDE;
}

static void on_connect(void *context, pid_t process, int socket,
                       const struct sockaddr_storage *address)
{
    struct skipper *self = context;
    self->needs_survey = true;
    /* Resolvers connect datagram sockets only to sort addresses. One that stays open is found. */
    if (is_over(self) || text_starts(text_of(proc_socket_protocol(process, socket).text), "UDP"))
        return;
    struct member *member = find_member(self, process);
    bool is_shifted = member && set_clock(self, member);
    AUTO_FREE char *name = proc_name(process);
    struct destination to = wires_destination(address);
    AUTO_FREE char *outside = to.outside;
    if (!*name)
        return;
    if (outside)
        give_up(self, string_format("%s connects to %s", name, outside), HARM_NONE);
    else if (to.port && !is_shifted)
        give_up(self, string_format("%s is not a Go program", name), HARM_NONE);
    else if (to.port && is_served_outside(self, to.port))
        give_up(self, string_format("%s connects to port %d, outside the run", name, to.port),
                HARM_NONE);
}

/* Looking */

static bool has_any_run(const struct skipper *self)
{
    bool has_run = false;
    VECTOR_EACH (member, &self->members)
        has_run |= member_has_run(*member);
    return has_run;
}

/* A process that starts or ends has sockets that seem to be nobody's, so an outsider is believed
 * only if all `are_known`, and asleep. */
static void survey(struct skipper *self, bool are_known)
{
    inode_list sockets = {0};
    size_t count = self->members.count;
    survey_members(self, &sockets);
    int port = wires_survey(&self->wires, &sockets);
    free(sockets.items);
    bool is_steady = !has_any_run(self) && self->members.count == count;
    self->needs_survey = !is_steady || (port > 0 && !are_known);
    if (self->needs_survey)
        return;
    if (port < 0)
        give_up(self, string_copy("this system does not show its sockets"), HARM_NONE);
    else if (port)
        give_up(self, string_format("port %d has a connection from outside the run", port),
                HARM_NONE);
    else if (self->wires.called.count) /* a companion may yet listen there, or a database */
        string_replace(&self->obstacle,
                       string_format("the subject has tried port %d, where nobody listens",
                                     self->wires.called.items[0]));
}

/* Something other than work holds the clock back. Takes `reason`. */
static void hold_back(struct skipper *self, char *reason)
{
    self->held_since = MIN(self->held_since, self->clock->now);
    if (!self->hindrance && self->clock->now - self->held_since >= NOTICEABLE)
        set_hindrance(self, reason);
    else
        free(reason);
}

static void blame(struct skipper *self, const struct member *member, enum member_state state)
{
    AUTO_FREE char *name = proc_name(member->process);
    const char *how =
        member->is_shifted ? "waits in a way that Go's runtime does not" : "is not a Go program";
    hold_back(self, string_format("%s %s", name, state == MEMBER_STOPPED ? "is stopped" : how));
}

/* Its guardian may not have been woken yet. */
static bool is_about_to_be_reaped(const struct skipper *self, const struct member *member)
{
    const struct member *parent = find_member(self, member->parent);
    return parent && parent->is_guardian;
}

/* The order matters: bytes that have arrived have woken a thread, which the next step sees. */
static bool look(struct skipper *self, bool has_run)
{
    if (!wires_are_quiet(&self->wires)) {
        if (!has_run)
            hold_back(self, string_copy("the subject leaves a connection unread"));
        return false;
    }
    bool are_known = true;
    VECTOR_EACH (member, &self->members) {
        enum member_state state = member_look(*member, self->clock->now);
        if (state == MEMBER_OPAQUE || state == MEMBER_STOPPED) {
            blame(self, *member, state);
            return false;
        }
        if (state == MEMBER_BUSY || (state == MEMBER_ENDED && is_about_to_be_reaped(self, *member)))
            return false;
        are_known &= state != MEMBER_CHANGED;
    }
    if (self->needs_survey || !are_known) {
        survey(self, are_known);
        self->pause = self->needs_survey ? self->pause : 0;
        return false;
    }
    if (self->obstacle)
        hold_back(self, string_copy(self->obstacle));
    return !self->obstacle && !has_any_run(self);
}

static bool is_idle(struct skipper *self)
{
    VECTOR_EACH (command, &self->commands)
        if ((*command)->gate.tracees.count)
            return false;
    bool has_run = false;
    VECTOR_EACH (member, &self->members) {
        if (member_has_run(*member)) {
            has_run = true;
            /* It may have forked, where Go would also have called `exec`. */
            self->needs_survey |= !(*member)->is_shifted && !(*member)->is_guardian;
        }
    }
    if (has_run || !self->is_idle)
        self->is_idle = look(self, has_run);
    return self->is_idle && !loop_has_input(self->loop, 0);
}

/* Moving */

static void plan_waking(struct skipper *self)
{
    nanoseconds first = NEVER;
    VECTOR_EACH (member, &self->members)
        first = MIN(first, member_next_due(*member));
    if (first == NEVER)
        timer_stop(self->clock, &self->wake);
    else
        timer_at(self->clock, &self->wake, first + LATENESS);
}

static void wake_due(void *context)
{
    struct skipper *self = context;
    VECTOR_EACH (member, &self->members)
        member_wake(*member, self->clock->now);
    self->is_idle = false;
    self->pause = 0;
    plan_waking(self);
}

static void skip(struct skipper *self)
{
    nanoseconds next = clock_next(self->clock);
    assert(next != NEVER); /* the server always has a timer */
    loop_skip_to(self->loop, next);
    VECTOR_EACH (member, &self->members) {
        set_clock(self, *member);
        (*member)->unchanged = self->clock->now;
    }
    self->held_since = NEVER;
    self->pause = 0;
}

/* Returns how long the loop may wait. */
static nanoseconds on_idle(void *context)
{
    struct skipper *self = context;
    if (self->has_given_up || !self->commands.count || !self->events->may_skip(self->context))
        return NEVER;
    /* After an event the loop first takes a turn without one, so that it has nothing put off. */
    uint64_t events = loop_events(self->loop);
    if (events != self->loop_events) {
        self->loop_events = events;
        self->is_idle = false;
        self->pause = 0;
        return 0;
    }
    if (self->pause < MILLISECOND && !self->is_idle) {
        /* The loop cannot wait for less than a millisecond, and most work takes less. */
        self->pause = MAX(2 * self->pause, SHORTEST_PAUSE);
        if (loop_has_input(self->loop, self->pause))
            return 0;
        loop_refresh(self->loop);
    }
    bool can_skip = is_idle(self);
    plan_waking(self);
    if (can_skip)
        skip(self);
    if (self->pause < MILLISECOND)
        return 0;
    self->pause = MIN(2 * self->pause, LONGEST_PAUSE);
    return self->pause;
}

struct skipper *skipper_new(struct loop *loop, const struct skipper_events *events, void *context)
{
    struct skipper *self = NEW(struct skipper);
    *self = (struct skipper){.loop = loop,
                             .clock = loop_clock(loop),
                             .events = events,
                             .context = context,
                             .wake = {.fire = wake_due, .context = self},
                             .held_since = NEVER};
    struct error error;
    if (!wires_open(&self->wires, &error))
        give_up(self, string_copy(error.message), HARM_NONE);
    else if (!shift_is_supported)
        give_up(self, string_copy("this processor is not x86-64"), HARM_NONE);
    else if (access("/proc/thread-self/children", R_OK))
        give_up(self, string_copy("this system does not show a process's children"), HARM_NONE);
    loop_on_idle(loop, on_idle, self);
    return self;
}

void skipper_free(struct skipper *self)
{
    if (!self)
        return;
    assert(!self->commands.count);
    loop_on_idle(self->loop, NULL, NULL);
    timer_stop(self->clock, &self->wake);
    VECTOR_EACH (member, &self->members)
        member_free(*member);
    string_replace(&self->obstacle, NULL);
    free(self->commands.items);
    wires_close(&self->wires);
    free(self->members.items);
    free(self->hindrance);
    free(self);
}

const char *skipper_hindrance(const struct skipper *self)
{
    return self->hindrance;
}

/* Commands */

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
    if (is_over(self))
        return NULL;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) {
        give_up(self, string_format("cannot make a socket: %s", strerror(errno)), HARM_NONE);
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
    static const struct gate_events events = {on_exec, on_go_program, on_trouble, on_connect};
    struct skipper *self = followed->skipper;
    struct error error;
    close(socket);
    bool is_open = gate_open(&followed->gate, followed->handover, &events, self, &error);
    close(followed->handover);
    if (!is_open) {
        give_up(self, string_copy(error.message), HARM_NONE);
        return;
    }
    followed->guardian = guardian;
    followed->poll =
        loop_poll_new(self->loop, followed->gate.listener, LOOP_READABLE, serve_gate, followed);
    VECTOR_PUSH(&self->commands, followed);
    member_of(self, guardian)->is_guardian = true;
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
