/* What `await` and `expect` wait for: objects, requests, deliveries, or a fault's firing. */
#pragma once

#include "checks/journal.h"
#include "fakeapi/faults/fault.h"
#include "scenario/target.h"

enum timing {
    TIMING_WITHIN, /* it must come to hold */
    TIMING_NEVER,  /* it must not hold at any moment */
    TIMING_FOR,    /* it must hold at every moment */
};

struct condition {
    enum timing timing;
    nanoseconds span;
    /* How many it takes, with -1 for no bound. Without either it takes one; or all of several
     * objects, unless its timing is `never`. */
    int64_t least, most;

    struct target target; /* if `resource` is set */
    const char *bound;    /* "true", "false", a node, or NULL */
    bool is_gone, is_unschedulable;
    bool was_broken; /* with `never` or `for`: at some change since its step began */

    /* How many objects it selects and how many of those pass, followed from change to change. */
    bool is_tallied;
    int64_t selected, passing;

    struct fault *pattern; /* of requests, or of deliveries */
    bool is_delivery, counts_from_start;
    const char *event_type;
    int64_t code;
    int other_code; /* of the last request that matched but for its code; or 0 */
    int64_t seen;

    struct story_line culprit; /* the event that last broke it; all zeros if none has */

    const char *fault_name;
    const struct fault *fault; /* borrowed; whoever runs the step finds it */
};

/* `condition` starts as zeros, and borrows strings from `node`. Free it even after a failure. */
bool condition_parse(const struct reading *reading, const struct yaml *node,
                     struct condition *condition);
void condition_free(struct condition *condition);

/* Counts the subject's requests, answers and deliveries. */
void condition_see_request(struct condition *condition, const struct request *request,
                           bool is_answered);
void condition_see_delivery(struct condition *condition, const struct request *request,
                            enum change_type type, const struct object *object);

/* Sets `was_broken`, if the condition is about that object's resource. `request` may be NULL. */
void condition_see_change(struct condition *condition, struct fakeapi *api,
                          const struct change *change, const struct request *request);

/* Its step begins. From then on it must see every change. */
void condition_begin(struct condition *condition);

bool condition_holds(struct condition *condition, struct fakeapi *api);

/* "pod default/p to be bound". The caller frees it. */
char *condition_describe(const struct condition *condition, struct fakeapi *api);

/* What is so instead, such as "there are 3"; or NULL if there is nothing to add. The caller frees
 * it.
 */
char *condition_describe_actual(const struct condition *condition, struct fakeapi *api);

/* Adds what happened to the objects that it is about, and the event that broke it. */
void condition_tell(const struct condition *condition, struct fakeapi *api,
                    const struct journal *journal, story *lines);
