/* Small objects of kubetape's own, by which it learns how far a subject has got. Each role that has
 * canaries says in a `struct canary_kind` what they are. */
#pragma once

#include "common/kube/names.h"
#include "fakeapi/fakeapi.h"

/* It tells which of a program's controllers is the subject, and asks nothing else of it. */
#define IDENTIFYING_CANARY CANARY_NAME "-0"

/* A canary proves only that the thread which took it has caught up. A subject has others, such as
 * one for bound pods and one for each further resource, and they get this long to follow. */
#define CANARY_SETTLING (200 * MILLISECOND)

struct canary;

struct canary_kind {
    /* Creates the object `name`, which the subject must deal with. */
    bool (*release)(struct canary *canary, const char *name, struct error *error);
    /* Whether it has dealt with the one under `key`. What is left of that is then cleared away. */
    bool (*has_returned)(struct canary *canary, const char *key);
    const char *streams; /* the collections that one travels on, comma-separated */
    /* What the subject has not done, each as the end of a sentence that starts "the subject": with
     * its first canary, and with one after the faults have ended. */
    const char *first_shortfall, *later_shortfall;
};

/* It borrows its members, and needs no freeing. */
struct canary {
    const struct canary_kind *kind;
    struct fakeapi *api;
    const char *scheduler_name;
    int number; /* of the last one */
    nanoseconds released;
    nanoseconds settled; /* when that one counts as dealt with; NEVER until it has been */
};

bool canary_is(const char *name);

bool canary_release(struct canary *canary, struct error *error);

/* Whether the subject has dealt with the last one, at least CANARY_SETTLING ago. */
bool canary_has_returned(struct canary *canary);

/* Whether a fault is holding back, until further notice, a stream that one must travel on. */
bool canary_is_held_back(const struct canary *canary);
