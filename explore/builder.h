/* Makes up a plan, with the actions that every workload has in common.
 *
 * A plan is a start and a row of segments. A segment opens up to two windows, which are faults that
 * last, takes a few actions inside them, and closes them in either order. An action is a change to
 * the cluster. Actions keep to the object that a window has put in focus, as that is where the
 * fault can do harm. */
#pragma once

#include "common/base/clock.h"
#include "common/json/tree.h"
#include "explore/plan.h"

enum { MOST_WINDOWS = 2, MOST_SEGMENTS = 5 };

struct window {
    struct short_string kind;       /* of the fault that is to be ended */
    struct short_string streams;    /* the resources that it affects, comma-separated */
    struct short_string before_end; /* how long to wait before it ends, or "" */
    struct short_string after_end;  /* the pod whose bind to wait for afterwards, or "" */
};

/* It borrows the plan, which it adds to, and the kinds. */
struct builder {
    struct plan *plan;
    const char *kinds; /* of faults that may be used, comma-separated */
    void *model;       /* what the workload believes the cluster to hold */
    uint64_t random;
    size_t position; /* where the next line goes */
    enum section section;
    int segment, relists;
    struct window windows[MOST_WINDOWS];
    size_t open_windows;
};

/* `make` gives false, having added nothing, if the cluster or the kinds of fault do not suit it. */
struct action {
    int weight;
    const char *stream; /* it is likelier inside a window on this resource; may be NULL */
    bool (*make)(struct builder *builder);
};

/* All that exploring knows of one role. Each table of actions ends with a weight of 0. */
struct workload {
    /* For plans that are made up. */
    size_t model_size;
    void (*set_up)(struct builder *builder);
    void (*clear_focus)(struct builder *builder); /* no object is in focus any more */
    const struct action *windows, *actions;

    /* For plans that come from a tape. */
    const struct action *fault_targets;
    tree *(*relevant_fields)(struct text object); /* new: a change to others makes no step */
    /* What a controller wrote is left out: controlled objects, statuses and finalizers. */
    bool takes_only_requests;
};

/* What a plan is made from. Segments can be swapped without upsetting the others much. */
struct plan_seed {
    uint64_t start, segments[MOST_SEGMENTS];
    size_t count;
};

/* Fills an empty plan. */
void builder_compose(struct builder *builder, const struct workload *workload,
                     const struct plan_seed *seed);

/* Adds faults to a plan that is a recording: one for each segment of the seed. */
void builder_add_faults(struct builder *builder, const struct workload *workload,
                        const struct plan_seed *seed);

/* A random number below `count`, or 0. */
size_t builder_below(struct builder *builder, size_t count);

bool builder_chance(struct builder *builder, size_t percent);

/* One of the comma-separated words, or "". */
struct short_string builder_one_of(struct builder *builder, const char *words);

/* For choosing by weight in one pass: whether this candidate replaces the one chosen so far.
 * `*total` starts as 0, and sums the weights. */
bool builder_prefers(struct builder *builder, size_t weight, size_t *total);

bool builder_allows(const struct builder *builder, const char *kind);

/* Makes one of the actions, if any can be made. */
bool builder_act(struct builder *builder, const struct action *actions);

/* Adds a template of `json_write` to the current section. `resource` and `key` may be NULL. */
void builder_add(struct builder *builder, const char *resource, const char *key, const char *format,
                 ...) PRINTF(4, 5);

/* Adds a fault, whose words are formatted as by printf. */
void builder_fault(struct builder *builder, const char *format, ...) PRINTF(2, 3);

/* Notes that the fault just added lasts until `builder_close`. The window is the builder's, and is
 * valid until any is closed. */
struct window *builder_open(struct builder *builder, const char *kind, const char *streams);

/* Ends one of the open windows. */
void builder_close(struct builder *builder);

/* Opens a window on the delivery of the comma-separated resources, if a kind is allowed. */
bool builder_disturb_stream(struct builder *builder, const char *streams);

/* Opens one of the kinds on the requests that `match`, or gives NULL. `trigger`, unless it is NULL,
 * provokes such a request. */
struct window *builder_disturb_request(struct builder *builder, const char *kinds,
                                       const char *match, void (*trigger)(struct builder *builder));

/* An action: cuts the watches, or restarts the subject. */
bool builder_interrupt(struct builder *builder);
