/* The permissions that a subject has turned out to lack. Each is told to the user once. */
#pragma once

#include "fakeapi/fakeapi.h"

struct refusals {
    struct fakeapi *api;
    struct map told; /* the set of their descriptions */
};

/* It observes `api`, and must not move until it is stopped. Zeros can be stopped too. */
void refusals_start(struct refusals *self, struct fakeapi *api);
void refusals_stop(struct refusals *self);

/* If there are any, names them at the end of `*reason`, which may be NULL. The caller frees it. */
void refusals_explain(const struct refusals *self, char **reason);
