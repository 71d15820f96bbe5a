/* Runs a role's checks against one subject, and keeps what they find.
 *
 * A check fails only for what the subject could have known. Where that is in doubt, it passes
 * the case over, and counts that. A run in which the checks judged nothing is no pass. */
#pragma once

#include "checks/journal.h"
#include "checks/pending.h"
#include "checks/view.h"

/* What a scenario's `expect` fails as. */
#define EXPECT_CHECK "expect"

enum role { ROLE_NONE, ROLE_SCHEDULER, ROLE_GC, ROLE_CONTROLLER };

const char *role_name(enum role role);

/* `allowed` lists the names that the caller takes, comma-separated. */
bool role_parse(struct text name, const char *allowed, enum role *role, struct error *error);

struct judge_options {
    enum role role;
    const char *checks; /* comma-separated; NULL for all of the role's */
    const char *scheduler_name;
    nanoseconds grace;    /* what was shown more recently may not have been acted on */
    nanoseconds deadline; /* for what must happen in the end */
    bool is_scenario, is_replay;
    bool heals;       /* the run is a scenario that has that step */
    bool has_process; /* kubetape starts the subject, and so would see it exit */
    bool runs_alone;  /* it was started with no controller beside the role's own */
};
#define JUDGE_DEFAULTS                                                                             \
    ((struct judge_options){                                                                       \
        .scheduler_name = "default-scheduler", .grace = SECOND, .deadline = 45 * SECOND})

/* The judge owns it. */
struct failure {
    char *check, *message;
    story lines;
    nanoseconds excuse; /* judge_recent_stall, when it failed */
};

struct judge;

/* The first member of each check's state. */
struct check_state {
    struct judge *judge;
    struct counts counts;
    struct pending pending; /* of a check that has a poll */
};

struct check {
    const char *name;
    const char *symptom; /* what `explore` calls its failure; NULL if the failure itself says */
    unsigned roles;      /* a bit for each */
    /* `state_size` bytes, zeros but for the judge, are the context of the rest. */
    size_t state_size;
    struct observer observer;
    /* Called each second while the subject is idle, to note what is pending. It fails the subject,
     * or changes the store, only if it `enforces`. */
    void (*poll)(void *state, bool enforces);
    const char *undone; /* with a poll: a clause that says what was left to do */
    void (*clear)(void *state);
    bool needs_healing; /* it asks for more than the standing checks do, as an `expect` may */
    bool is_ancillary;  /* what it judges is too little for a pass, beside a check that is not */
};

/* A new check is a line here, and a `const struct check NAME_check` in this folder. */
/* clang-format off */
#define EACH_CHECK(X) \
    X(alive) \
    X(no_overcommit) \
    X(no_bind_to_deleted_node) \
    X(fitting_pod_binds) \
    X(owned_objects_survive) \
    X(orphans_collected) \
    X(no_retry_loop) \
    X(no_stale_delete) \
    X(orphaned_objects_survive) \
    X(deletions_finish)
/* clang-format on */

#define DECLARE_CHECK(name) extern const struct check name##_check;
EACH_CHECK(DECLARE_CHECK)
extern const struct check *const all_checks[]; /* ends with NULL */

struct running_check {
    const struct check *check;
    struct check_state *state;
};

struct judge {
    struct judge_options options;
    struct fakeapi *api;
    struct journal *journal;
    struct subject_view view;
    struct placement *placement; /* for a scheduler */
    struct agents *agents;       /* for a collector */
    VECTOR(struct running_check) checks;
    VECTOR(struct failure) failures; /* the first of each check */
    /* Hears of each. It is called from inside the server, as an observer is, and `failure` is valid
     * only until the next one. */
    void (*on_failure)(void *context, const struct failure *failure);
    void *context;

    int64_t expectations; /* of a scenario, that have been met or have failed */
    char *doubt;          /* once it has finished: why the run is no pass, or NULL */

    VECTOR(nanoseconds) barriers;
    nanoseconds progressed;                 /* when the subject last got something done */
    nanoseconds first_disturbed, disturbed; /* when it was given cause to back off; or negative */
    nanoseconds lease_disturbed;
    bool has_begun, is_waiting;
    bool is_deadline_off; /* at the last poll, as something stood in the subject's way */
    bool is_forbidden;    /* a real cluster has refused the subject something, perhaps for good */
    struct timer poll;
};

/* Appends the names of the role's checks, each with a comma after it. */
void judge_list_checks(const struct judge_options *options, struct buffer *out);
bool judge_check_options(const struct judge_options *options, struct error *error);

/* Make it before the store is filled. `api` and the strings of `options` must outlive it. */
struct judge *judge_new(struct fakeapi *api, struct judge_options options);
void judge_free(struct judge *judge);

/* The subject is ready: deadlines start, and so does the story's clock. */
void judge_begin(struct judge *judge);

/* The subject has shown that it has taken in all that it was sent so far. */
void judge_barrier(struct judge *judge);

void judge_restarted(struct judge *judge);

/* The subject has exited. That fails `alive` unless faults kept it from renewing its lease, after
 * which exiting is right; then this returns false. */
bool judge_exited(struct judge *judge, const char *how);

/* Whether a check is waiting to see if something is overdue. */
bool judge_is_waiting(struct judge *judge);

/* The run has ended. Takes a last look, which must come before the subject's watches are closed,
 * and sets `doubt`. */
void judge_finish(struct judge *judge);

/* What one of its checks has judged and passed over up to now. The caller frees it. */
struct counts judge_counts(const struct judge *judge, const struct running_check *running);

/* Whether any of its checks waits for the subject to do something. */
bool judge_has_deadlines(const struct judge *judge);

/* For the checks, and for a scenario's expectations. Takes the story and adds the faults to it. */
void judge_fail(struct judge *judge, const char *check, story *lines, const char *format, ...)
    PRINTF(4, 5);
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
