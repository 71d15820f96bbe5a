/* Whether a node would take a pod, by the rules that kubetape evaluates. Objects are JSON.
 *
 * Where releases differ, each function takes the strictest reading. So true means that every
 * correct scheduler agrees, and false that a correct one may refuse. */
#pragma once

#include "common/kube/pod.h"

/* Why no answer here is the whole answer for this pod: it has a hard constraint that is not
 * evaluated. The reason is static. NULL if it has none. The server is the release 1.`minor`. */
const char *fit_unknown_because(struct text pod, int minor);

/* Whether the node is in a state to take any pod. If not, some schedulers refuse it for that alone,
 * and others go by its taints. */
bool fit_is_open(struct text node);

/* `requests` are the pod's, and `used` those of the pods that are on the node. */
bool fit_has_room(const amounts *requests, const amounts *used, struct text node);

/* The pod's node selector, its required node affinity, and the node's taints and cordon. */
bool fit_allows(struct text pod, struct text node);

/* What a node must have, for finding it fast: a label, or with an absent key its name. */
struct pin {
    struct text key, value; /* with their escapes left in */
};

/* One that the pod asks for, which lies inside it. Its value is absent if there is none. */
struct pin fit_pin_of(struct text pod);

/* Appends all that `fit_allows` reads of a pod. */
void fit_write_wishes(struct buffer *out, struct text pod);
