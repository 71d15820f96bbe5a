/* What the scheduler's checks share: which pods are on which node, and what the subject did. */
#pragma once

#include "checks/judge.h"
#include "checks/scheduler/census.h"

/* What the subject has done about one pod, since it last started. */
struct pod_decisions {
    nanoseconds refused; /* when it last said that the pod has no place; or negative */
    nanoseconds bound;   /* when a bind arrived that it was told had succeeded; or negative */
    bool has_failed;     /* a try at it has come to nothing, or may have */
};

/* A version of a pod that the subject has had, and has no longer. It holds a reference. */
struct former_pod {
    struct object *object;
    nanoseconds first_shown, until;
};

struct placement {
    struct judge *judge;
    struct census census;
    struct map decisions;  /* by UID */
    struct map agents;     /* a set of the User-Agents with which the subject has watched nodes */
    struct map schedulers; /* a set of the names that pods have given, up to a few */
    bool has_had_nodes;    /* other than a canary's */
    bool has_had_own_pod;  /* an unbound one that names the subject, other than a canary */

    /* What the subject may have in mind besides what it was last shown. */
    VECTOR(struct former_pod) former; /* the newest ones, oldest first */
    nanoseconds forgotten;            /* some that it had until then are not there; or negative */
    struct map binding;               /* by the id of a bind that has no answer yet, to its pod */

    /* Of the collections in LOOKED_UP. */
    struct map asked;   /* a set of those that the subject has tried to list or watch */
    struct map changed; /* by "COLLECTION KEY", to when that last changed since the run began */
};

/* These four are members of a `struct check_set`. */
void *placement_start(struct judge *judge);
void placement_forget(void *shared);
void placement_stop(void *shared);
char *placement_explain_silence(const void *shared, bool has_judged);

static inline struct placement *placement_of(const struct judge *judge)
{
    return judge->shared;
}

static inline struct census *census_of(const struct judge *judge)
{
    return &placement_of(judge)->census;
}

/* Whether an object of LOOKED_UP has changed in what matters since then. */
bool placement_has_changed(const struct placement *placement, const struct object *object,
                           nanoseconds since);

/* The node that a pod is bound to, as from `store_get`; or NULL. */
const struct object *placement_node_of(const struct placement *placement, const struct object *pod);

/* Whether a node's allocatable leaves it open how much it has of a resource. */
bool placement_is_unlisted(const struct object *node, struct text resource);

/* Whether the pod asks for such a resource and for no other, so that nothing tells if it fits. */
bool placement_rests_on_unlisted(const struct object *pod, const struct object *node);

struct pod_decisions placement_decisions(const struct placement *placement,
                                         const struct object *pod);

/* The node on which the subject counted an earlier version of the `stored` pod; absent if it may
 * have been any. */
struct text placement_assumed_node(const struct placement *placement, const struct object *version,
                                   const struct object *stored);

/* Whether schedulers of the server's release leave a pod alone that has a scheduling gate. */
bool placement_has_gates(const struct judge *judge);

bool placement_is_bind(const struct request *request);

/* "900m" of cpu, "2Gi" of memory. */
struct short_string placement_format(struct text resource, quantity amount);
