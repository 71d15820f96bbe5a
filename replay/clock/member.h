/* One process of a run: whether it is idle, and when its threads mean to wake. */
#pragma once

#include "replay/clock/shift.h"
#include "replay/clock/wires.h"

#include <time.h>

struct thread {
    pid_t id;
    int stat, call; /* its files in /proc */

    /* While it sleeps until a timer. The kernel does not say since when, so `due` may be early. */
    struct proc_call sleep;
    nanoseconds timeout, due; /* the second is NEVER if there is none */
};

struct member {
    pid_t process, parent;
    bool is_guardian;
    bool is_shifted;    /* it is a Go program on the run's clock */
    struct shift shift; /* if so */
    VECTOR(struct thread) threads;
    number_list descriptors;
    uint64_t caught_signals;
    clockid_t work_clock;
    nanoseconds work;      /* the CPU time that it had used, at the last `member_has_run` */
    nanoseconds unchanged; /* its threads were as they are noted at this time, or later */
    bool is_found;         /* by the survey that is under way */
};

enum member_state {
    MEMBER_IDLE,
    MEMBER_BUSY,
    MEMBER_STOPPED, /* by a signal */
    MEMBER_ENDED,   /* and its parent has not reaped it */
    MEMBER_CHANGED, /* it has gone, or its threads or descriptors are not the known ones */
    MEMBER_OPAQUE,  /* it waits for something that may be a time, or outside the run */
};

/* Free it with `member_free`. */
struct member *member_new(pid_t process, nanoseconds now);
void member_free(struct member *member);

/* It is on the real clock again, having started another program. */
void member_unshift(struct member *member);

/* Learns its threads and descriptors anew. Adds the ids of its children, and the inodes of its
 * sockets. Returns words for what else it has open that may lead outside the run, which the caller
 * frees; or NULL. */
char *member_survey(struct member *member, number_list *children, inode_list *sockets);

/* Adds the inodes of kubetape's own sockets. */
void member_add_own_sockets(inode_list *sockets);

/* Whether it has used a processor since the last call, or has gone. */
bool member_has_run(struct member *member);

/* The result means nothing unless it has not run from before this call until after it. */
enum member_state member_look(struct member *member, nanoseconds now);

/* When the first of its threads is due, or NEVER. */
nanoseconds member_next_due(const struct member *member);

/* Interrupts the sleep of the threads that are due by then, which makes them read the clock. */
void member_wake(struct member *member, nanoseconds by);
