/* The most that any correct scheduler sets aside for some pods. Pods and nodes are JSON. */
#pragma once

#include "common/kube/pod.h"

/* All zeros is no pods. */
struct load {
    amounts used;
    string_list names; /* which `used` borrows */
    bool is_in_doubt;  /* one of the pods may take more than it says */
};

void load_add(struct load *load, struct text pod);
void load_free(struct load *load);

/* Whether the pod may take more than it says. */
bool load_is_unknown(struct text pod);

/* What a node has allocatable. The caller frees the list, which borrows its names from the node. */
amounts load_limits_of(struct text node);

/* Whether every correct scheduler finds room for `requests` beside what is `used`. */
bool load_has_room(const amounts *used, const amounts *requests, const amounts *limits);
