/* The troubles of a recorded node, and what they would do to any pod that was there. */
#pragma once

#include "common/json/scan.h"
#include "tape/lives/life.h"

enum trouble_kind {
    TROUBLE_CORDON, /* also an autoscaler's notice. It is a drain once it has struck */
    TROUBLE_TAINT,  /* with the effect NoExecute */
    TROUBLE_ABSENCE,
};

struct trouble {
    enum trouble_kind kind;
    nanoseconds from, until;
    nanoseconds struck; /* when it first took a recorded pod, or NEVER */
    char *taint;        /* JSON; NULL for another kind */
};

struct nomination {
    nanoseconds time;
    const struct life *pod;
};

struct node_life {
    char *name;
    VECTOR(struct trouble) troubles; /* by `from` */

    /* For tape/lives/endings.h. */
    size_t evictable;              /* pods that a drain would have to evict now */
    VECTOR(struct life *) leavers; /* that were deleted with no cause given, in that order */
    VECTOR(struct nomination) nominations;
};

/* Takes the node's next version, or an absent text for its deletion. */
void node_life_see(struct node_life *node, struct text json, nanoseconds time);

/* The trouble of that kind that has not ended, or NULL. */
struct trouble *node_life_trouble(const struct node_life *node, enum trouble_kind kind);

void node_life_free(void *node);

struct strike {
    nanoseconds time; /* NEVER if there is none */
    enum trouble_kind kind;
};

/* The first trouble that takes a pod which is on the node from `since` on. A taint counts only up
 * to `horizon`, as it may have been lifted later. */
struct strike node_life_strike(const struct node_life *node, struct text pod, nanoseconds since,
                               nanoseconds horizon);
