/* The gangs whose PodGroups kubetape can read: pods of which a scheduler binds a least number, or
 * none. A group whose least number is one is a gang too, since some schedulers make one for each
 * pod.
 */
#pragma once

#include "checks/judge.h"

/* What is read for them. */
#define GANG_COLLECTIONS                                                                           \
    "podgroups.scheduling.volcano.sh,queues.scheduling.volcano.sh,podgroups.scheduling.x-k8s.io,"  \
    "elasticquotas.scheduling.x-k8s.io,podgroups.scheduling.run.ai,queues.scheduling.run.ai"

typedef VECTOR(const struct object *) pod_list;

struct gang {
    const struct object *group;
    /* Why a correct scheduler may hold it back although it fits, as a static clause; or NULL. */
    const char *doubt;
    pod_list waiting;
    size_t needed;  /* how many of those must be bound together; at least 1 */
    bool is_shown;  /* the subject has been shown its group, its queue and the pods that it needs */
    bool may_sleep; /* once it has been refused, a poke does not wake it */
};

/* Looks gangs up. Neither the store nor the subject's view may change until it is freed. */
struct gangs *gangs_new(const struct judge *judge);
void gangs_free(struct gangs *gangs); /* accepts NULL */

/* That of a waiting pod, which is borrowed. NULL if the pod names no PodGroup that is there and
 * that the subject watches, or has another scheduler's mark too. The first call goes through all
 * pods. */
const struct gang *gangs_find(struct gangs *gangs, const struct object *pod);

/* Whether the pod has such a PodGroup, and needs no other pod. It goes through no pods. */
bool gang_is_of_one(const struct judge *judge, const struct object *pod);

/* Whether the pod's namespace has a quota that the scheduler itself keeps. */
bool gang_has_namespace_quota(const struct judge *judge, const struct object *pod);
