/* What the scheduler's checks share: which pods are on which node, and what the subject did. */
#pragma once

#include "checks/judge.h"
#include "common/kube/pod.h"

/* What the subject has done about one pod, since it last started. */
struct pod_decisions {
    nanoseconds refused; /* when it last said that the pod has no place; or negative */
    bool has_bound;      /* and was told that the bind succeeded */
};

struct placement {
    struct judge *judge;
    struct map by_node;    /* of maps from key to the store's object; "" holds the unbound */
    struct map decisions;  /* by UID */
    struct map schedulers; /* a set of the names that pods have given, up to a few */
    bool has_had_nodes;    /* other than a canary's */
    bool has_had_own_pod;  /* an unbound one that names the subject, other than a canary */
};

/* These four are members of a `struct check_set`. */
void *placement_start(struct judge *judge);
void placement_forget(void *placement);
void placement_stop(void *shared);
char *placement_explain_silence(const void *shared, bool has_judged);

static inline struct placement *placement_of(const struct judge *judge)
{
    return judge->shared;
}

/* Those that have not finished. Never NULL, and valid until a pod changes. */
const struct map *placement_pods_on(const struct placement *placement, struct text node);

/* The node that a pod is bound to, as from `store_get`; or NULL. */
const struct object *placement_node_of(const struct placement *placement, const struct object *pod);

/* Whether a node's allocatable leaves it open how much it has of a resource. */
bool placement_is_unlisted(const struct object *node, struct text resource);

/* Whether the pod asks for such a resource and for no other, so that nothing tells if it fits. */
bool placement_rests_on_unlisted(const struct object *pod, const struct object *node);

struct pod_decisions placement_decisions(const struct placement *placement,
                                         const struct object *pod);

/* What was shown up to `*time` was known when the subject chose a node for the pod. That choice may
 * be long before the bind, which waits for rate limits, volumes or a gang; but it cannot precede
 * the pod's arrival or its last refusal. False if the subject has not been shown this pod. */
bool placement_known_by(const struct placement *placement, const struct object *pod,
                        nanoseconds *time);

bool placement_is_bind(const struct request *request);

uint64_t placement_fingerprint(const struct object *object);

/* "900m" of cpu, "2Gi" of memory. */
struct short_string placement_format(struct text resource, quantity amount);
