/* A scenario file, read and checked. docs/reference/scenarios.md describes the language. */
#pragma once

#include "scenario/invariants.h"
#include "scenario/steps.h"
#include "scenario/surroundings.h"

struct scenario {
    char *name; /* "scheduler/node-recreated" */
    char *path;
    struct yaml *root; /* which the rest points into */

    const char *about, *source;
    string_list symptom; /* the checks by which the source's bug shows */
    const struct role *role;
    bool is_slow, is_advisory;
    bool needs_extender;
    int64_t needs_minor; /* the oldest release that has the feature; or 0 */
    string_list needs_lists;
    const char *needs_check; /* or NULL */
    struct surroundings surroundings;
    bool is_ready_when_watching;       /* and not only once it has dealt with a canary */
    bool pokes;                        /* each second */
    bool never_pokes;                  /* not even before a deadline */
    bool is_lenient;                   /* what cannot be done is passed over */
    bool heals;                        /* it has that step */
    bool runs_command;                 /* it has a `check` */
    nanoseconds deadline;              /* of the standing checks; 0 for the usual */
    const struct yaml *given, *faults; /* each may be NULL */
    VECTOR(struct step) steps;
    invariant_list invariants;
    string_list ignored;  /* by `heal`; see checks/controller/profile.h */
    string_list warnings; /* that a client would get for its objects */
};

/* Every mistake that can be found without a subject is found here. Gives NULL on failure. It copies
 * what it needs of its arguments. `preload`, which may be NULL, is what the run will start with. */
struct scenario *scenario_read(const char *name, const char *path, struct text source,
                               const struct preload *preload, struct error *error);

/* The same from the nodes of one document, which it takes. `*blamed_line` becomes the line of the
 * node that is at fault, or 0. */
struct scenario *scenario_from_nodes(const char *name, const char *path, struct yaml *root,
                                     const struct preload *preload, int *blamed_line,
                                     struct error *error);

void scenario_free(struct scenario *scenario);

/* Whether one of the checks of its `symptom` has failed. */
bool scenario_has_symptom(const struct scenario *scenario, const struct verdict *verdict);

/* Whether it has a `heal` that compares end states. */
static inline bool scenario_compares(const struct scenario *scenario)
{
    return scenario->heals && !scenario->role->canary;
}

/* Fills a new server's store with `preload`, and then with what is given. */
bool scenario_set_up(const struct scenario *scenario, struct fakeapi *api,
                     const struct preload *preload, const char *scheduler_name,
                     struct error *error);
