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
};
bool fakeapi_call(struct fakeapi *api, struct own_call call, struct error *error);

/* Adds to the warnings that the server gathers, if it does. `object` is JSON. */
void fakeapi_warn(struct fakeapi *api, struct text object, const char *warning);
