#include "replay/clock/idle.h"

/* What holds the clock back for less than this is not worth a word. */
#define NOTICEABLE SECOND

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
    skipper_survey_members(self, &sockets);
    int port = wires_survey(&self->wires, &sockets);
    free(sockets.items);
    bool is_steady = !has_any_run(self) && self->members.count == count;
    self->needs_survey = !is_steady || (port > 0 && !are_known);
    if (self->needs_survey)
        return;
    if (port < 0)
        skipper_give_up(self, string_copy("this system does not show its sockets"), HARM_NONE);
    else if (port)
        skipper_give_up(self, string_format("port %d has a connection from outside the run", port),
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
        skipper_set_hindrance(self, reason);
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
    const struct member *parent = skipper_find_member(self, member->parent);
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

bool skipper_finds_idle(struct skipper *self)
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
