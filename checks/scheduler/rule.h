/* What a rule of placement is. fit.c has the table of them. */
#pragma once

#include "checks/scheduler/views.h"

/* One version of a pod that is to be placed, as some views have the cluster. */
struct applicant {
    const struct views *views;
    const struct object *pod;
    struct text spec;
    int minor; /* of the server's release */
    /* The one node that will be asked about, or NULL. It is only for the store's view. */
    const struct object *only_node;
};

/* Why a rule says no. */
struct objection {
    char *clause;               /* it follows "P was bound to node N, although" */
    const struct object *other; /* which is in the way, or NULL; borrowed */
};

/* Does nothing if `objection` is NULL. Returns FIT_NO. */
enum fit objection_raise(struct objection *objection, const struct object *other,
                         const char *format, ...) PRINTF(3, 4);

struct rule {
    int since;            /* the first release whose schedulers must keep it */
    const char *doubt;    /* why a pod is passed over when it says unknown */
    bool needs_every_pod; /* a pod that the store lacks may be what made a choice right */

    /* Works out what is the same for every node. It gives NULL if the rule allows them all. */
    void *(*prepare)(const struct applicant *applicant);
    void (*release)(void *prepared);
    /* In place of those two: whether it keeps the pod from any node, or might. */
    bool (*is_at_stake)(const struct applicant *applicant);

    /* `node` is one version, and is not NULL. */
    enum fit (*test)(const struct applicant *applicant, const void *prepared,
                     const struct object *node, struct objection *objection);
};
