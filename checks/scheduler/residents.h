/* The pods that are on nodes in at least one of some views.
 *
 * Besides the store's, those are the pods that the subject has not yet taken in as gone, and those
 * for which it may have chosen a node: a scheduler counts a pod there long before it binds it. */
#pragma once

#include "checks/scheduler/views.h"

struct resident {
    const struct object *pod;
    struct text node; /* absent if it may be any */
    /* The subject had it there when it decided; or else it placed that pod afterwards, and then had
     * this decision in mind. Either way it answers for a conflict between the two. */
    bool is_known;
    bool is_earlier; /* the first of those two */
    bool is_terminating;
    bool is_repeat; /* an older version of another, with the same node and labels */
    /* Of one that is known: the other versions that the subject may have had. */
    const struct seen_version *first, *end;
};

/* It borrows all but the list's items. */
struct residents {
    const struct views *views;
    const struct object *beside; /* the pod that is being placed, which is left out; or NULL */
    const struct map *within;    /* a set of nodes to which groups are narrowed; or NULL */
    VECTOR(struct resident) list;
};

static inline void residents_free(struct residents *residents)
{
    free(residents->list.items);
}
#define AUTO_RESIDENTS SCOPED(residents_free) struct residents

/* Adds those of a group of the census. */
void residents_add_group(struct residents *residents, const struct map *group);

/* Adds all that the census lacks, since the store does not have them as the subject may have. */
void residents_add_outdated(struct residents *residents);

/* Each adds all that may be on that node; and all that the term may select, with some others. */
void residents_add_on(struct residents *residents, struct text node);
void residents_add_for(struct residents *residents, const struct term *term);

/* Whether the term selects every version of it. */
enum fit resident_matches(const struct views *views, const struct resident *resident,
                          const struct term *term);

/* How much of a resource the subject must have known it to take. */
quantity resident_least_share(const struct views *views, const struct resident *resident,
                              struct text resource);
