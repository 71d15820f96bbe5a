/* When a server's faults start and end.
 *
 * `at=` counts on the run's clock, which a replay ties to its tape. A request fault without `at=`
 * is in force from the moment it is added, so that it meets a client's very first requests. Every
 * other duration is real time. */
#pragma once

#include "fakeapi/faults/fault.h"

struct faults *faults_new(struct fakeapi *api);
void faults_free(struct faults *faults);

/* All that have been added, in that order, also those that have ended. An id counts from 1. */
const fault_list *faults_all(const struct faults *faults);

/* The place in that list of the first whose id is at least `id`, or the list's length. */
size_t faults_seek(const struct faults *faults, int64_t id);

/* When there are many disposable faults that have been removed, frees the older ones. For each
 * kind, one entry of the list then stands for them, and has the sum of their firings. */
void faults_sum_up_removed(struct faults *faults);

/* Says how to kill the subject and start it again. */
void faults_on_restart(struct faults *faults, void (*restart)(void *context), void *context);

/* Whether that has been said. */
bool faults_can_restart(const struct faults *faults);

/* Whether a request waits until a fault ends: one that `is_wanted` accepts, or any for NULL. */
bool faults_have_paused(const struct faults *faults,
                        bool (*is_wanted)(const struct request *request));

/* Takes the fault. If the run's clock is going, `at=` counts from now. It stays valid, ended or
 * not, until `faults_free`, unless it is disposable. */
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
