/* A plan that is being made up, and the moves that every workload has in common.
 *
 * A plan is a row of episodes. An episode opens up to two windows, which are faults that last,
 * makes a few moves inside them, and closes them in either order. A move is a change to the
 * cluster. Moves keep to the object that a window has put in focus, as that is where the fault can
 * do harm. */
#pragma once

#include "explore/plan.h"

enum { MOST_WINDOWS = 2, MOST_EPISODES = 5 };

struct window {
    struct short_string kind;    /* of the fault that is to be ended */
    struct short_string streams; /* the resources that it affects, comma-separated */
    struct short_string before_end,
        after_end; /* how long to wait; which pod's bind to wait for; or "" */
};

/* It borrows the plan, which it adds to, and the kinds. */
struct draft {
    struct plan *plan;
    const char *kinds; /* of faults that may be used, comma-separated */
    void *model;       /* what the workload believes the cluster to hold */
    uint64_t random;
    size_t position; /* where the next line goes */
    enum section section;
    int episode, relists;
    struct window windows[MOST_WINDOWS];
    size_t open_windows;
};

/* `make` gives false, having added nothing, if the cluster or the kinds of fault do not suit it. */
struct move {
    int weight;
    const char *stream; /* it is likelier inside a window on this resource; may be NULL */
    bool (*make)(struct draft *draft);
};

/* Each table of moves ends with a weight of 0. */
struct workload {
    size_t model_size;
    void (*set_up)(struct draft *draft);
    void (*blur)(struct draft *draft); /* no object is in focus any more */
    const struct move *windows, *moves;
};
extern const struct workload scheduling_workload, collecting_workload;

/* What a plan is made from. Episodes can be swapped without upsetting the others much. */
struct genome {
    uint64_t start, episodes[MOST_EPISODES];
    size_t count;
};

void draft_compose(struct draft *draft, const struct workload *workload,
                   const struct genome *genome);

/* Choices. */
size_t draft_below(struct draft *draft, size_t count);
bool draft_chance(struct draft *draft, size_t percent);
struct short_string draft_one_of(struct draft *draft, const char *words);
bool draft_allows(const struct draft *draft, const char *kind);

/* Makes one of the moves, if any can be made. */
bool draft_move(struct draft *draft, const struct move *moves);

/* Adds a template of `json_write` to the current section. `resource` and `key` may be NULL. */
void draft_add(struct draft *draft, const char *resource, const char *key, const char *format, ...)
    PRINTF(4, 5);
void draft_fault(struct draft *draft, const char *format, ...) PRINTF(2, 3);

/* Notes that the fault just added lasts until `draft_close`. The window is the draft's, and is
 * valid until any is closed. */
struct window *draft_open(struct draft *draft, const char *kind, const char *streams);
void draft_close(struct draft *draft);

/* Windows: on the delivery of some resources; and on the requests that `match`, once `trigger`,
 * which may be NULL, has provoked one. */
bool draft_disturb_stream(struct draft *draft, const char *streams);
struct window *draft_disturb_request(struct draft *draft, const char *kinds, const char *match,
                                     void (*trigger)(struct draft *draft));

/* A move: cuts the watches, or restarts the subject. */
bool draft_interrupt(struct draft *draft);
