/* Finds a node on which a pod surely fits, as the cluster is and as the subject was shown it. */
#pragma once

#include "checks/scheduler/placement.h"

/* Set `judge`, which is borrowed; the rest starts as zeros. */
struct vacancies {
    const struct judge *judge;
    struct map loads; /* by node; one is dropped when a change may alter it */
    struct survey *survey;
};

/* Later ones are better. */
enum vacancy_kind {
    VACANCY_NONE,
    VACANCY_DOUBTFUL, /* correct schedulers differ about the node */
    VACANCY_HIDDEN,   /* the subject's own selector leaves the node out */
    VACANCY_WITHHELD, /* the subject has not been shown the node as it is */
    VACANCY_SHOWN,
};

struct vacancy {
    enum vacancy_kind kind;
    const struct object *node; /* the store's; NULL with VACANCY_NONE */
};

void vacancies_free(struct vacancies *vacancies);

/* It must hear of each change to the store. */
void vacancies_note(struct vacancies *vacancies, const struct change *change);

/* The first call surveys the nodes. Nothing may change from then until `vacancies_forget`. */
struct vacancy vacancies_find(struct vacancies *vacancies, const struct object *pod);
void vacancies_forget(struct vacancies *vacancies);
