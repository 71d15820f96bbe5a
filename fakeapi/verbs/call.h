/* kubetape's own requests, which reach the verbs as a real apiserver's loopback client does. */
#pragma once

#include "fakeapi/request/request.h"

/* A request of kubetape's own, which no fault touches. It is trusted: a new object keeps the UID,
 * times and status that it is given. A PATCH is a strategic merge where the resource has them.
 * All of it is borrowed for the call. */
struct own_call {
    enum author author;
    const char *method;
    const struct resource *resource;
    const char *namespace, *name, *subresource; /* each may be NULL */
    struct text body;                           /* compact JSON */
    bool applies; /* the PATCH is a server-side apply, which takes fields from any other manager */
};
bool fakeapi_call(struct fakeapi *api, struct own_call call, struct error *error);

/* Such a call is done when it returns, so no webhook or policy judges it. A scenario's steps are
 * judged, as a user's writes would be, and wait their turn in a queue. */
struct own_queue;
struct own_queue *own_queue_new(struct fakeapi *api);

/* Drops the calls that are not done. It accepts NULL. */
void own_queue_free(struct own_queue *queue);

/* From now on the calls of AUTHOR_SCENARIO go into `queue`, and `fakeapi_call` also returns true
 * for one that is not done yet. NULL ends that. */
void fakeapi_use_queue(struct fakeapi *api, struct own_queue *queue);

bool own_queue_is_busy(const struct own_queue *queue);

/* Fails, once, if a call has. Those behind it were dropped. */
bool own_queue_check(struct own_queue *queue, struct error *error);

/* Adds to the warnings that the server gathers, if it does. `object` is JSON. */
void fakeapi_warn(struct fakeapi *api, struct text object, const char *warning);
