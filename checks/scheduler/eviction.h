/* What an eviction by the subject may have been for. */
#pragma once

#include "checks/scheduler/fit.h"

/* A pod that the subject may have had waiting. */
struct waiter {
    const struct object *pod;
    int64_t priority;
    bool is_weighed;  /* by `waiter_can_use` */
    enum fit can_use; /* once it is */
};

/* It borrows all but the list's items and `weighing`, and is valid until the store changes. */
struct eviction {
    struct views views;
    const struct object *victim;
    struct text node;
    int64_t priority;    /* the victim's */
    nanoseconds settled; /* until then the subject may have had another pod or node for that name */
    VECTOR(struct waiter) waiters;
    struct weighing *weighing;
    /* Why a correct scheduler may have evicted it whatever the waiters are, as a static clause; or
     * NULL. */
    const char *excuse;
};

/* Whether the change is the subject's deletion or eviction of a pod that was running. If so, the
 * caller frees `eviction`. */
bool eviction_of_change(const struct judge *judge, const struct change *change,
                        const struct request *request, struct eviction *eviction);
void eviction_free(struct eviction *eviction);

/* Whether it can use the victim's room; FIT_NO unless it has the higher priority. Thousands may be
 * waiting, so ask only where the answer matters. A copy of `eviction` gives the same answers. */
enum fit waiter_can_use(const struct eviction *eviction, struct waiter *waiter);

/* Whether the waiter may evict other pods. */
bool waiter_may_preempt(const struct eviction *eviction, const struct waiter *waiter);

/* Whether those that can use the victim's room, and may preempt, would surely all go on that node
 * with the victim left alone. The pods whose UIDs are in the set `gone` do not count. */
bool eviction_could_spare(const struct eviction *eviction, struct text node,
                          const struct map *gone);
