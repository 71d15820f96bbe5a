/* What one run of a controller leaves for comparing it with others, and for aiming faults.
 *
 * Its points in time are counted in *changes*: the steps that change objects. It passes between
 * processes as one line of JSON:
 *
 *   rests   [{after, written, lists, made, deleted, objects}]: the cluster after so many changes,
 *           how many writes those steps came to, how often the subject was just made to list again,
 *           and its creations and deletions so far, by kind
 *   writes  [{after, verb, resource, versioned}]: the subject's, in order
 *   events  [{after, resource}]: the resources of which it was sent an event
 *   lists   [RESOURCE]: those that it listed at resourceVersion 0
 *   problem why the run did not get to its end, if it did not */
#pragma once

#include "checks/controller/baseline.h"
#include "fakeapi/fakeapi.h"

struct run_log {
    struct fakeapi *api;
    int64_t changes; /* its driver counts them */
    int64_t written;
    int64_t revision;         /* of the last change that was not routine */
    struct map given_times;   /* a set of those that the scenario has written */
    struct map made, deleted; /* by kind, to an int64_t */
    struct map events, lists; /* sets of JSON */
    struct buffer rests, writes;
    bool has_served; /* until then all that is written is given */
};

/* It observes `api`, and must not move until it is stopped. Zeros can be stopped too. */
void run_log_start(struct run_log *log, struct fakeapi *api);
void run_log_stop(struct run_log *log);

/* Appends the cluster as it is now, as one of "rests". */
void run_log_write_rest(const struct run_log *log, int lists, struct buffer *json);

/* Adds that to the log. */
void run_log_add_rest(struct run_log *log, int lists);

/* `problem` may be NULL. */
void run_log_write(const struct run_log *log, const char *problem, struct buffer *json);

/* Of the logs' rests, those at the same point as `rest`, after steps that came to as many writes.
 * They lie inside the logs. The caller frees the list's `items`. */
snapshot_list run_logs_find_rests(const string_list *logs, struct text rest, int lists);

/* Whether a new list alone brings about such differences at that point, and another no more. A
 * fault often makes the subject list, and so do work that it would have left for its next resync.
 */
bool run_logs_show_by_listing(const string_list *logs, struct text rest,
                              const struct baseline *baseline, const difference_list *differences);

/* Learns from the objects of the first `most` of those rests, of which there must be one. */
struct baseline *run_logs_learn(const snapshot_list *rests, size_t most,
                                const string_list *ignored);
