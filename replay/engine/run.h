/* The one engine. It runs `serve`, `replay`, `proxy`, a scenario and an exploration's run: it
 * starts the server and the subject, waits until the subject is ready, lets a driver move the run
 * on, and draws the verdict.
 *
 *   run_open ─► SETTING_UP ─run_start─► STARTING ─subject is ready─► DRIVING
 *                   │                       │                           │
 *                   └───────────────────────┴── run_end, an exit, ──────┴─► ENDED ─► run_close
 *                                               a signal
 *
 * While it is setting up, the driver connects a proxy, calls `run_add_checks`, and fills the store.
 * A scenario's driver then takes steps, a replay's plays the tape, and that of `serve` only waits.
 */
#pragma once

#include "checks/judge.h"
#include "replay/engine/companions.h"
#include "replay/engine/role.h"
#include "replay/harness/rest.h"
#include "replay/harness/unserved.h"

struct run_options {
    struct harness_options harness;
    struct participant_options subject;
    command_list companions;
    const struct role *role; /* NULL if nobody is judged */
    struct judge_options judge;
    /* Unless it is NULL, it is told once if a run that was to skip time keeps to the real one. */
    void (*on_real_time)(void *context);
    void *context;
};

enum run_phase { RUN_SETTING_UP, RUN_STARTING, RUN_DRIVING, RUN_ENDED };

/* When the subject counts as ready. */
enum readiness {
    READY_AT_ONCE,
    READY_WHEN_WATCHING,
    READY_AFTER_CANARY, /* which is sent once it is watching */
};

/* Each function but `begin` may be NULL. */
struct driver {
    enum readiness readiness;
    nanoseconds patience; /* for that; or NEVER */

    void (*on_canary)(void *context);
    /* The subject is ready. It may end the run instead, before the checks have begun. */
    void (*on_ready)(void *context);
    void (*begin)(void *context);
    /* Whether it waits for a person, so that no time may be skipped. */
    bool (*is_paused)(void *context);
    /* As the judge's. */
    void (*on_failure)(void *context, const struct failure *failure);
    void *context;
};

struct run {
    struct run_options options;
    enum run_phase phase;
    struct harness harness;
    struct participant subject;
    struct companions companions;
    bool has_lost_companion;
    struct unserved unserved;
    struct judge *judge; /* NULL without a role */
    struct canary canary;
    struct rest rest; /* zeros unless it has a role without a canary */
    struct driver driver;

    struct timer await;
    nanoseconds started, began; /* when it entered STARTING and DRIVING; negative until then */
    nanoseconds skipped_before; /* it began */
    char *inconclusive_reason;  /* or NULL */
    /* Why it must be done again on real time, or NULL. It has then ended. Its
     * driver takes this, even after `run_close`. */
    char *spoiled_by;
};

/* Finds out how to start each of the programs, as `command_prepare` does. */
bool run_options_prepare(struct run_options *options, struct error *error);

/* What `options` point to is borrowed, and `run` must not move. The outcome is OUTCOME_PASSED, or
 * else the exit code for the error. Close the run either way. */
enum outcome run_open(struct run *run, const struct run_options *options, struct error *error);

/* Makes the judge, if there is a role. It must come before the store is filled. */
void run_add_checks(struct run *run);

/* Starts the server, the companions and the subject. The outcome is as for `run_open`. */
enum outcome run_start(struct run *run, struct driver driver, struct error *error);

/* Serves until the run has ended. Returns false if a signal has ended it. */
bool run_serve(struct run *run);

/* Takes `reason`, which says why the run proves nothing, or is NULL. Only the first call counts. */
void run_end(struct run *run, char *reason);

/* Ends it because the subject has not done something in time. See `activity_shortfall`. */
void run_give_up(struct run *run, const char *shortfall, nanoseconds patience);

/* A scenario starts a step, such as "wait" with the word "5s". `word` may be "". */
void run_note_step(struct run *run, size_t number, int line, const char *kind, const char *word);

/* Takes a reason that has come to light after the end, or NULL. The first one stands. */
void run_add_reason(struct run *run, char *reason);

/* After the end: takes the checks' last look, closes every connection and ends the subject. */
void run_stop(struct run *run);

/* After `run_stop`. The caller frees it. */
struct verdict run_decide(struct run *run, const char *name);

/* Lets go of the connections, the subject and the checks, in any phase. The server stays, so that a
 * driver can still take down what it has added, with no timer of the run's left to fire. */
void run_release(struct run *run);

/* The same, and then frees the server. Puts the verdict, unless it is NULL, onto the run's tape.
 * A spoiled run leaves no tape. Fails if the run could not be saved. */
bool run_close(struct run *run, const struct verdict *verdict, struct error *error);

/* If the subject or a companion has exited, adds the end of their log to a verdict that is not to
 * go onto a tape. It may come after `run_close`. */
void run_add_log_tail(const struct run *run, struct verdict *verdict);
