/* Runs one scenario against one subject, on a harness of its own. */
#pragma once

#include "scenario/scenario.h"

struct scenario_run_options {
    struct harness_options harness; /* the scenario supplies the extender and the controllers */
    struct judge_options judge;     /* and the role */
    double patience;                /* the factor on every deadline */
    bool notes_orders;              /* in the verdict's "orders"; see orders.h */
    /* Told when the harness's loop starts and stops, between which a signal only stops the loop. */
    void (*on_loop)(void *context, bool is_running);
    /* Told of each step as it starts, counted from 1. The first means that the subject is ready. */
    void (*on_step)(void *context, size_t number);
    void *context;
};

/* Appends the verdict. The scenario's steps keep count, so it can be performed only once. */
void scenario_perform(struct scenario *scenario, struct scenario_run_options options,
                      struct buffer *verdict);
