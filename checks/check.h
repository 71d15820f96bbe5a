/* What a check is, and what a role's checks have in common. */
#pragma once

#include "checks/pending.h"
#include "checks/view.h"

struct judge;

/* The first member of each check's state. */
struct check_state {
    struct judge *judge;
    struct counts counts;
    struct pending pending; /* of a check that has a poll */
};

/* How much a check's judging says of the subject in its role. A run passes only if one of the
 * heaviest checks that ran has judged something. */
enum check_weight { WEIGHT_FULL, WEIGHT_PART, WEIGHT_ANY_ROLE };

/* Each function may be NULL. */
struct check {
    const char *name;
    const char *symptom; /* what `explore` calls its failure; NULL if the failure itself says */
    enum check_weight weight;
    bool is_occasional; /* many runs give it no case, and their verdicts leave it out */
    bool needs_healing; /* it asks for more than the standing checks do, as an `expect` may */
    bool (*can_run)(const struct judge *judge);

    /* `state_size` bytes, zeros but for the judge, are the context of the rest. */
    size_t state_size;
    struct observer observer;
    /* Notes what is pending. It is called while the subject gets nothing done: within a second of a
     * change in the set's collections, and when something is overdue. A heartbeat of an object
     * that is not pending is no change. It fails the subject, or changes the store, only if it
     * `enforces`. */
    void (*poll)(void *state, bool enforces);
    bool prods; /* its poll stirs the subject, so it is called each second while work is due */
    const char *undone; /* with a poll: a clause that says what was left to do */
    /* Adds what follows from the run as a whole to what it has counted on the way. */
    void (*count)(const void *state, struct counts *counts);
    void (*clear)(void *state);
};

/* A role's checks. Each function may be NULL; the fingerprint only if there are no collections. */
struct check_set {
    const struct check *const *checks; /* ends with NULL */

    /* What they need of the subject's view; see view.h. */
    const char *collections;
    fingerprinter *fingerprint;
    bool counts_hidden;
    /* Whether an update leaves all that their polls read as it was. */
    bool (*is_heartbeat)(const struct object *before, const struct object *after);

    /* State that they share, which becomes the judge's `shared`. It hears of each change before any
     * of them does, and tells the judge of the subject's progress. */
    void *(*start)(struct judge *judge);
    void (*forget)(void *shared); /* the subject has restarted */
    void (*stop)(void *shared);

    /* Why the run is no pass whatever a scenario expects; or NULL. The caller frees it. */
    char *(*explain_blindness)(const void *shared);
    /* Why the subject had no work, if that is so and makes the run no pass; or NULL. `has_judged`
     * says whether the checks have judged something all the same. The caller frees it. */
    char *(*explain_silence)(const void *shared, bool has_judged);
};
