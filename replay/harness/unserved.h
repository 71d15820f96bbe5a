/* The resources that the subject and its companions have asked for, and that the server lacks. That
 * is the usual reason why a program does not get ready. */
#pragma once

#include "fakeapi/fakeapi.h"

struct unserved {
    struct fakeapi *api;
    struct map asked; /* by "GROUP/VERSION/PLURAL" */
};

/* It observes `api`, and must not move until it is stopped. Zeros can be stopped too. */
void unserved_start(struct unserved *self, struct fakeapi *api);
void unserved_stop(struct unserved *self);

/* Whether one that is still missing has been asked for again and again. */
bool unserved_is_insistent(const struct unserved *self);

/* A clause that names those that are still missing, or NULL. The caller frees it. */
char *unserved_explain(const struct unserved *self);
