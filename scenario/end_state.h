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

/* What a run without faults does between its changes. */
enum clean_move {
    MOVE_REST,
    MOVE_LINGER,  /* and then wait as long as a run with faults may */
    MOVE_RELIST,  /* after that, have the subject list again, twice */
    MOVE_BLIND,   /* hold all events back */
    MOVE_UNBLIND, /* let the subject have just the last of each object's */
    CLEAN_MOVES
};

enum resting_stage { STAGE_RESTING, STAGE_LINGERING, STAGE_LISTING, STAGE_LISTING_AGAIN };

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
    enum resting_stage stage;
    nanoseconds unchanged_since; /* of the stage, or of the differences */
    struct fault *blind;         /* between those two moves */
    int64_t blind_since;         /* a revision */
    struct baseline *baseline;
    difference_list differences; /* at the last comparison */
    int64_t compared;            /* the log's revision then */
    char *first_difference;      /* in this step, for a remark */
};

/* Set the first four members first; they are borrowed. It must not move until it is stopped. Zeros
 * can be stopped too, and `remarks` then stay for the caller. */
void end_state_start(struct end_state *self);
void end_state_stop(struct end_state *self);

/* Each is called again and again while it gives STEP_WAITING. */
enum step_result end_state_sync(struct end_state *self, bool is_first_turn, enum clean_move move);
enum step_result end_state_heal(struct end_state *self, bool is_first_turn);

/* How long nothing must stir, given the checks' deadline. */
nanoseconds end_state_quiet(nanoseconds deadline);
