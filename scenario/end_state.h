/* The steps `sync` and `heal`, for a subject that has no canary.
 *
 * `sync` waits until the cluster is at rest. `heal` ends the faults, and waits until it is at rest
 * in a state that runs without faults have at that point. Such a *clean run* only notes its states.
 */
#pragma once

#include "replay/engine/run.h"
#include "scenario/run_log.h"

/* So many clean runs come first, and must agree in what matters. */
enum { FIRST_CLEAN_RUNS = 3 };

/* What a run is given, and what it leaves. */
struct comparing {
    bool is_clean;
    const string_list *clean_logs; /* unless it is clean itself; see run_log.h */
    const char *problem;           /* why they are of no use; or NULL */
    struct buffer log; /* its own. Unless it is clean, that has only a rest that differed */
};

/* How far the last step of a patient run has come. */
enum patient_stage { STAGE_RESTING, STAGE_LINGERING, STAGE_LISTING, STAGE_LISTING_AGAIN };

struct end_state {
    struct run *run;
    struct comparing *comparing; /* NULL if the scenario never compares */
    const string_list *ignored;
    struct error *error;  /* for STEP_STUCK */
    bool is_incomparable; /* that is why it was stuck */
    string_list remarks;

    struct run_log log;
    nanoseconds began;     /* when the step did */
    nanoseconds next_look; /* for a step that waits */
    enum patient_stage stage;
    struct buffer relisted; /* the rest after STAGE_LISTING */
    struct baseline *baseline;
    difference_list differences; /* at the last comparison */
    int64_t compared;            /* the store's revision then */
    char *first_difference;      /* in this step, for a remark */
};

/* Set the first four members first; they are borrowed. It must not move until it is stopped. Zeros
 * can be stopped too, and `remarks` then stay for the caller. */
void end_state_start(struct end_state *self);
void end_state_stop(struct end_state *self);

/* Each is called again and again while it gives STEP_WAITING. A clean run that `is_patient` also
 * notes the state after as long as one with faults may wait, and after a new list. */
enum step_result end_state_sync(struct end_state *self, bool is_first_turn, bool is_patient);
enum step_result end_state_heal(struct end_state *self, bool is_first_turn);

/* How long nothing must stir, given the checks' deadline. */
nanoseconds end_state_quiet(nanoseconds deadline);
