/* How other parts of a run hear what a server does. */
#pragma once

#include "fakeapi/request/request.h"

struct fault;

/* Hears what happens. Each member may be NULL. None may write to the store or end a fault: one
 * that wants to sets a timer. Arguments are valid during the call, but an object may be retained.
 */
struct observer {
    /* `request` made the change, or is NULL. */
    void (*on_change)(void *context, const struct change *change, const struct request *request);
    /* A client's request has arrived; and its answer has left, with code 0 if there was none. */
    void (*on_request)(void *context, const struct request *request);
    void (*on_answer)(void *context, const struct request *request);
    /* A client has been sent `request->listing`; and one event of the watch that `request` opened.
     */
    void (*on_listed)(void *context, const struct request *request);
    void (*on_shown)(void *context, const struct request *request, enum change_type type,
                     struct object *object);
    /* A fault has done something, to `target`. */
    void (*on_fault)(void *context, const struct fault *fault, const char *target);
    /* A watch has been sent an ERROR event with that code; or has been cut, with 0. */
    void (*on_watch_broken)(void *context, const struct request *request, int code);
    /* Those names are likely to change soon. It is only a chance to prefetch. */
    void (*on_foreseen)(void *context, const struct collection *collection,
                        const struct key_batch *batch);
};

/* Observers are told in the order they were added. Both are borrowed until `fakeapi_ignore`. */
void fakeapi_observe(struct fakeapi *api, const struct observer *observer, void *context);
void fakeapi_ignore(struct fakeapi *api, const void *context);

/* Lets the store and the observers prefetch what they have under names that will change soon. */
void fakeapi_foresee(struct fakeapi *api, const struct collection *collection,
                     const struct key_batch *batch);
