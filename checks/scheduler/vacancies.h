/* Finds a node on which a pod surely fits, as the cluster is and as the subject was shown it. */
#pragma once

#include "checks/scheduler/gangs.h"

/* Later ones are better. */
enum vacancy_kind {
    VACANCY_NONE,     /* a correct scheduler may find no room, or the rules say no */
    VACANCY_DOUBTFUL, /* correct schedulers differ about the node */
    VACANCY_HIDDEN,   /* the subject's own selector leaves the node out */
    VACANCY_WITHHELD, /* the subject has not been shown all that makes it fit */
    VACANCY_SHOWN,
};

struct vacancy {
    enum vacancy_kind kind;
    const struct object *node; /* the store's; only VACANCY_SHOWN is sure to have one */
    const char *doubt;         /* of one that is doubtful or hidden: a static clause */
};

/* Looks the nodes over. Neither the store nor the subject's view may change until it is freed. */
struct survey *survey_new(const struct judge *judge);
void survey_free(struct survey *survey); /* accepts NULL */

struct vacancy survey_find(struct survey *survey, const struct object *pod);

/* Whether as many of its waiting pods as it needs have room together, on that node and others. */
struct vacancy survey_find_for_gang(struct survey *survey, const struct gang *gang);
