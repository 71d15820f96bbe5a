/* How many pods of some sort there are in each topology domain: at least, and at most. */
#pragma once

#include "checks/scheduler/residents.h"

struct domain_count {
    int64_t least, most;
    const struct object *witness; /* one that is among the least, or NULL */
};

/* Set `key`, which is borrowed; the rest starts as zeros. */
struct tally {
    struct text key;            /* the label that names a node's domain */
    struct map domains;         /* by its value */
    struct domain_count in_all; /* of them together */
    int64_t anywhere;           /* how many more may be in any one */
};

void tally_free(struct tally *tally);

/* `counts` says whether the resident is of the sort, and on its node. */
void tally_add(struct tally *tally, const struct views *views, const struct resident *resident,
               enum fit counts);

/* The same for one that is known to be of the sort, and in that domain. */
void tally_add_sure(struct tally *tally, struct text domain, const struct object *pod);

/* Absent if the node is NULL, or in no domain. An empty value is a domain too. */
struct text tally_domain_of(const struct tally *tally, const struct object *node);

/* Those that may be anywhere are among the most. An absent domain has none. */
struct domain_count tally_get(const struct tally *tally, struct text domain);
