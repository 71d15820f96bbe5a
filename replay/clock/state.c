#include "replay/clock/state.h"

/* The clocks of two machines may differ by as much. */
#define HARMLESS_SKEW SECOND

void skipper_set_hindrance(struct skipper *self, char *reason)
{
    bool is_first = !self->hindrance;
    string_replace(&self->hindrance, reason);
    if (is_first)
        self->events->on_hindered(self->context);
}

void skipper_give_up(struct skipper *self, char *reason, enum harm harm)
{
    if (harm == HARM_NONE && self->clock->skipped > HARMLESS_SKEW)
        harm = HARM_SKEWED;
    bool is_worse = harm > self->harm;
    if (is_worse || !self->has_given_up)
        skipper_set_hindrance(self, reason);
    else
        free(reason);
    self->has_given_up = true;
    self->harm = MAX(self->harm, harm);
    if (is_worse)
        self->events->on_harm(self->context, harm);
}

struct member *skipper_find_member(const struct skipper *self, pid_t process)
{
    VECTOR_EACH (member, &self->members)
        if ((*member)->process == process)
            return *member;
    return NULL;
}

struct member *skipper_member_of(struct skipper *self, pid_t process)
{
    struct member *member = skipper_find_member(self, process);
    if (!member) {
        member = member_new(process, self->clock->now);
        VECTOR_PUSH(&self->members, member);
    }
    return member;
}

bool skipper_set_clock(const struct skipper *self, struct member *member)
{
    if (member->is_shifted && !shift_set(&member->shift, self->clock->skipped))
        member_unshift(member);
    return member->is_shifted;
}

void skipper_survey_members(struct skipper *self, inode_list *sockets)
{
    SCOPED(number_list_free) number_list found = {0};
    VECTOR_EACH (member, &self->members)
        (*member)->is_found = false;
    string_replace(&self->obstacle, NULL);
    VECTOR_EACH (command, &self->commands)
        VECTOR_PUSH(&found, (*command)->guardian);
    for (size_t i = 0; i < found.count; i++) {
        struct member *member = skipper_member_of(self, found.items[i]);
        member->is_found = true;
        skipper_set_clock(self, member);
        AUTO_FREE char *outer = member_survey(member, &found, sockets);
        AUTO_FREE char *name = outer ? proc_name(member->process) : NULL;
        if (outer)
            string_replace(&self->obstacle, string_format("%s has %s open", name, outer));
    }
    member_add_own_sockets(sockets);
    /* A list of children may miss one while they come and go, and a clock must not be lost. */
    for (size_t i = self->members.count; i--;) {
        struct member *member = self->members.items[i];
        if (!member->is_found && !skipper_set_clock(self, member)) {
            member_free(member);
            VECTOR_REMOVE(&self->members, i);
        }
    }
}

bool skipper_is_over(const struct skipper *self)
{
    return self->has_given_up && !self->clock->skipped;
}
