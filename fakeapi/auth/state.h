/* What the parts of auth/ share. */
#pragma once

#include "fakeapi/auth/jwt.h"
#include "fakeapi/auth/options.h"
#include "fakeapi/request/state.h"

struct auth {
    struct auth_options options;
    struct map static_users; /* of `struct user`, by token */
    struct user *subject;    /* NULL if its token is the administrator's */

    struct jwt_keys keys;
    /* The roles and bindings that hold though they are not stored, by "COLLECTION/KEY". They are
     * read at first need. */
    struct map defaults;
    bool has_read_defaults;
};

/* The caller frees it. */
struct auth *auth_new(void);
void auth_free(struct auth *auth);
