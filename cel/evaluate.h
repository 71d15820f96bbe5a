/* Walks a checked tree, and counts its cost. */
#pragma once

#include "cel/compiler/unit.h"

struct evaluation {
    struct cel_run *run;
    struct cel_value *slots;
    uint64_t cost, most_cost;
};

/* Whether it has cost too much. Its value then means nothing. */
bool evaluation_is_stopped(const struct evaluation *self);

struct cel_value evaluate(struct evaluation *self, const struct node *node);
