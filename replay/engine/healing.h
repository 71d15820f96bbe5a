/* The `heal` step: lifts the faults, and probes whether the subject's view is right again.
 *
 * What it expects follows from the stored objects alone, and not from the steps before it. So it is
 * fair after any of them, which is what lets `explore` make steps up and leave them out. A role
 * lists its phases: those here, and probes of its own. */
#pragma once

#include "replay/engine/run.h"

/* What it fails as, when the subject does not come back. */
#define HEALING_CHECK "work-resumes"
/* In the names and labels of what it creates. */
#define PROBE "kubetape-probe"

/* Set the first three members; the rest starts as zeros. Free `probed` at the end. */
struct healing {
    struct run *run;
    struct error *error;    /* for STEP_STUCK */
    size_t standing_faults; /* how many were there before the steps began */

    size_t phase;
    nanoseconds began, since; /* when the step did, and the phase */
    nanoseconds next_look;
    object_list probed; /* nodes, or owners */
};

/* Called again and again while it gives STEP_WAITING. */
enum step_result healing_run(struct healing *healing, bool is_first_turn);

healing_phase healing_lift_faults_of_steps, healing_lift_all_faults;
healing_phase healing_await_canary, healing_await_rest;

/* How long the phase has lasted. */
nanoseconds healing_waited(const struct healing *healing);

/* The name of a probe for `object`, whose own may be as long as a name can be. The caller frees it.
 */
char *healing_probe_name(const char *purpose, const struct object *object);

/* Removes the probe that an earlier `heal` has left under that key, if there is one. */
void healing_remove_probe(struct fakeapi *api, const char *collection, const char *key);

/* Tells the judge that the last canary is overdue. Gives STEP_FAILED. */
enum step_result healing_fail_for_canary(struct run *run);
