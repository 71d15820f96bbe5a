/* Runs a role's checks against one subject, and keeps what they find.
 *
 * A check fails only for what the subject could have known. Where that is in doubt, it passes
 * the case over, and counts that. A run in which the checks judged nothing is no pass. */
#pragma once

#include "checks/check.h"
#include "checks/journal.h"
#include "checks/lag.h"
#include "checks/verdict/verdict.h"

/* The longest that a client backs off after errors, and the longest that a lease outlives them. */
#define LONGEST_BACKOFF MINUTE

struct judge_options {
    const char *checks;    /* comma-separated; NULL for all of the role's */
    const char *unclaimed; /* the same, of those that the subject does not claim to keep; or NULL */
    const char *scheduler_name;
    nanoseconds grace;    /* what was shown more recently may not have been acted on */
    nanoseconds deadline; /* for what must happen in the end */
    bool is_scenario, is_replay;
    bool heals;       /* the run is a scenario that has that step */
    bool never_pokes; /* the scenario tests whether the subject wakes by itself */
    bool has_process; /* kubetape starts the subject, and so would see it exit */
    bool runs_alone;  /* it was started with no controller beside the role's own */
};
#define JUDGE_DEFAULTS                                                                             \
    ((struct judge_options){                                                                       \
        .scheduler_name = "default-scheduler", .grace = SECOND, .deadline = 45 * SECOND})

struct running_check {
    const struct check *check;
    struct check_state *state;
};

struct judge {
    const struct check_set *set;
    struct judge_options options;
    struct fakeapi *api;
    struct journal *journal;
    struct subject_view view;
    struct lag lag;
    void *shared; /* among its checks; see `struct check_set` */
    VECTOR(struct running_check) checks;
    int64_t expectations; /* of a scenario, that have been met or have failed */

    failure_list failures;            /* the first of each check */
    difference_list differences;      /* for which `converges` has failed */
    nanoseconds stall_before_failure; /* judge_recent_stall, at the first of them */
    bool has_lost_before_failure;     /* there were fakeapi_lost_fields by then */
    /* Hears of each. It is called from inside the server, as an observer is, and `failure` is valid
     * only until the next one. */
    void (*on_failure)(void *context, const struct failure *failure);
    void *context;

    VECTOR(nanoseconds) barriers;
    nanoseconds progressed;                 /* when the subject last got something done */
    nanoseconds first_disturbed, disturbed; /* when it was given cause to back off; or negative */
    nanoseconds lease_disturbed;
    nanoseconds held_by_probes; /* in all, by those that have ended; see `is_probing` */
    bool has_begun, is_waiting;
    bool suspects_loop;     /* `goes-quiet` is finding out, so the run is not at rest */
    bool is_probing;        /* and for that it holds events back from the subject */
    bool is_stale;          /* the checks' last poll no longer holds */
    nanoseconds oldest_due; /* by that poll; or NEVER */
    bool is_deadline_off;   /* at the last poll, as something stood in the subject's way */
    bool is_forbidden;      /* a real cluster has refused the subject something, perhaps for good */
    struct timer poll;
};

/* Appends the names of the set's checks, each with a comma after it. Those that need healing are
 * among them if it `heals`. */
void judge_list_checks(const struct check_set *set, bool heals, struct buffer *out);

/* Fails if the options choose a check that the set lacks. */
bool judge_check_options(const struct check_set *set, const struct judge_options *options,
                         struct error *error);

/* Make it before the store is filled. `api`, `set` and the strings of `options` must outlive it. */
struct judge *judge_new(struct fakeapi *api, const struct check_set *set,
                        struct judge_options options);
void judge_free(struct judge *judge);

/* The subject is ready: deadlines start, and so does the story's clock. */
void judge_begin(struct judge *judge);

/* The subject has shown that it has taken in all that it was sent up to CANARY_SETTLING ago. */
void judge_barrier(struct judge *judge);

void judge_restarted(struct judge *judge);

/* Whether a fault that is in force has refused or held back something of the subject's. */
bool judge_is_obstructed(const struct judge *judge);

/* Whether a check is waiting to see if something is overdue. */
bool judge_is_waiting(struct judge *judge);

/* The run has ended. Takes a last look, which must come before the subject's watches are closed. */
void judge_finish(struct judge *judge);

/* Whether the check of that name is among those that run. */
bool judge_runs(const struct judge *judge, const char *check);

/* What one of its checks has judged and passed over up to now. The caller frees it. */
struct counts judge_counts(const struct judge *judge, const struct running_check *running);

/* Whether any of its checks waits for the subject to do something. */
bool judge_has_deadlines(const struct judge *judge);

/* For the checks, and for a scenario's expectations. Takes the story and adds the faults to it.
 * Only a check's first failure is kept. */
void judge_fail(struct judge *judge, const char *check, story *lines, const char *format, ...)
    PRINTF(4, 5);

/* The same, with a failure that it takes. */
void judge_add_failure(struct judge *judge, struct failure failure);

/* For how long kubetape itself stood still, if the subject may yet suffer from that; else 0. */
nanoseconds judge_recent_stall(const struct judge *judge);

bool judge_has_failed(const struct judge *judge, const char *check);

/* Whether it is a canary that only served kubetape, and so is neither judged nor counted. */
bool judge_ignores(const struct judge *judge, const struct object *object);

/* What was shown up to the returned time was known to a decision made after `earliest`. */
nanoseconds judge_known_by(const struct judge *judge, nanoseconds earliest);

/* Whether what has been wanting since `since` is overdue. The deadline starts again when the
 * subject gets other work done, and leaves it time to come back from backing off. */
bool judge_is_overdue(const struct judge *judge, nanoseconds since);
