/* Small objects of kubetape's own, by which it learns how far a subject has got.
 *
 * A scheduler's canary is a tiny pod that selects a fresh label on a tiny node of its own. Its bind
 * proves that the scheduler has followed both pods and nodes up to there. A collector's is a
 * ConfigMap whose owner does not exist. */
#pragma once

#include "checks/judge.h"

/* It borrows its members, and needs no freeing. */
struct canary {
    struct fakeapi *api;
    enum role role;
    const char *scheduler_name;
    int number;
};

bool canary_is(const char *name);

bool canary_release(struct canary *canary, struct error *error);

/* Whether the subject has dealt with the last one, which is then cleared away. */
bool canary_has_returned(struct canary *canary);

/* Whether a fault is holding back, until further notice, a stream that one must travel on. */
bool canary_is_held_back(const struct canary *canary);

/* What it means that it has not, as the end of a sentence that starts "the subject". */
const char *canary_shortfall(const struct canary *canary);

/* Sets a label on the node `name`, if that is there. The store's old version may be freed. */
void canary_label(struct fakeapi *api, const char *name, const char *label, const char *value);

/* Changes a node's label and raises its allocatable pod count by one. Between them those make every
 * known scheduler look again at the pods that it has refused. */
void canary_poke(struct fakeapi *api, const char *name);
