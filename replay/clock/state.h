/* What the parts of a skipper share: its commands, their processes, and why it holds back. */
#pragma once

#include "common/net/loop.h"
#include "replay/clock/events.h"
#include "replay/clock/gate.h"
#include "replay/clock/member.h"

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
void skipper_set_hindrance(struct skipper *self, char *reason);

/* Takes `reason`. From now on nothing is skipped. The harm is at least that of the clocks' skew. */
void skipper_give_up(struct skipper *self, char *reason, enum harm harm);

struct member *skipper_find_member(const struct skipper *self, pid_t process);

struct member *skipper_member_of(struct skipper *self, pid_t process);

/* Whether it has the run's time, which it is given anew. */
bool skipper_set_clock(const struct skipper *self, struct member *member);

/* Finds the processes anew, and the sockets that they have. */
void skipper_survey_members(struct skipper *self, inode_list *sockets);

/* Whether no program needs its clock set, now or later. */
bool skipper_is_over(const struct skipper *self);
