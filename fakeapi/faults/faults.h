/* The fault engine: when faults start and end, and how the server asks them what to do.
 *
 * `at=` counts on the run's clock, which a replay ties to its tape. A request fault without `at=`
 * is in force from the moment it is added, so that it meets a client's very first requests. Every
 * other duration is real time. */
#pragma once

#include "fakeapi/fakeapi.h"
#include "fakeapi/faults/fault.h"

struct faults {
    struct fakeapi *api;
    VECTOR(struct fault *) all;                           /* also those that have ended */
    TAILQ_HEAD(waiting_requests, request) paused, slowed; /* until a fault ends; for a time */
    nanoseconds time; /* on the run's clock; negative until that starts */
    bool is_real_time, is_winding_down;
    nanoseconds origin; /* of the run's clock, while it is real time */
    struct timer next_start;

    /* For each client and resource that a gap has hit and that has not been listed since: the
     * newest version, an int64_t, that a watch cannot resume from. */
    struct map lost;

    /* Kills the subject and starts it again. NULL if there is none. */
    void (*restart)(void *context);
    void *restart_context;
};

struct faults *faults_new(struct fakeapi *api);
void faults_free(struct faults *faults);

/* Takes the fault. If the run's clock is going, `at=` counts from now. It stays valid, ended or
 * not, until `faults_free`. */
void faults_add(struct faults *faults, struct fault *fault);

/* The same, but one without `at=` starts even if the run's clock has not. */
void faults_add_now(struct faults *faults, struct fault *fault);

/* Whoever drives the run's clock: when the next fault is due, or NEVER; and the time now. */
nanoseconds faults_next_start(const struct faults *faults);
void faults_advance(struct faults *faults, nanoseconds time);

/* Lets the run's clock go on by itself from `time`. */
void faults_follow_real_time(struct faults *faults, nanoseconds time);

/* The input has ended. Faults stop repeating, and those that would keep events or requests waiting
 * for good end. */
void faults_wind_down(struct faults *faults);

/* Whether a fault that will end by itself is still keeping something from the subject. */
bool faults_are_busy(const struct faults *faults);

/* Ends it for good. */
void fault_stop(struct fault *fault);

/* Ends it, and lets go at once of all that it has made late or taken down. */
void fault_remove(struct fault *fault);

/* Lets one more held event through, now or when it comes. */
void fault_release_one(struct fault *fault);

/* Lets through the event or request that it has held longest. Returns what that is, which the
 * caller frees; or NULL if it holds nothing. */
char *fault_step(struct fault *fault);

/* How many events and requests are waiting because of it. */
size_t fault_backlog(const struct fault *fault);

/* "scheduled", "active", "spent" (count= is used up) or "ended". */
const char *fault_state(const struct fault *fault);

/* For the kinds. `fault_chooses` applies nth=, count= and chance= to something that matches. */
bool fault_chooses(struct fault *fault);
void fault_note(struct fault *fault, const char *target);
void fault_note_request(struct fault *fault, const struct request *request);

/* Keeps a request waiting: for the fault's `span`, or without one until the fault ends. */
void fault_keep_waiting(struct fault *fault, struct request *request);

/* For the server. */

/* Lets faults see a request, once before it is executed and once after. If this returns true the
 * request waits, and `fakeapi_resume` is called later. */
bool faults_detain(struct faults *faults, struct request *request);
void faults_forget_request(struct request *request);

/* The revision at which a list that need not be exact is answered. */
int64_t faults_list_revision(const struct request *request);

bool faults_cut_new_watch(const struct request *request);

/* Whether a watch would resume from before a gap; and the end of that, when its client lists. */
bool faults_expire_new_watch(const struct request *request);
void faults_note_list(const struct request *request);

/* `number` counts the events of the watch that `request` opened. The caller frees the result with
 * `delivery_free`. */
struct delivery faults_plan_delivery(const struct request *request, const struct change *change,
                                     uint64_t number);

/* Whether a planned event may leave now. */
bool faults_release(struct delivery *delivery);
