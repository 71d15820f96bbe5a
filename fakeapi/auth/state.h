/* What the parts of auth/ share. */
#pragma once

#include "fakeapi/auth/jwt.h"
#include "fakeapi/auth/options.h"
#include "fakeapi/request/state.h"
#include "fakeapi/store/lookup.h"

struct auth {
    struct auth_options options;
    struct map static_users; /* of `struct user`, by token */
    struct user *subject;    /* NULL if its token is the administrator's */

    struct jwt_keys keys;
    /* The roles and bindings that hold though they are not stored, by "COLLECTION/KEY". They are
     * read at first need. */
    struct map defaults;
    bool has_read_defaults;
    struct lookup cluster_bindings, bindings; /* by each subject's kind and name */
    /* By a ClusterRole's name, an `object_list` of those that it aggregates. It is as of a
     * revision. */
    struct map aggregated;
    int64_t aggregated_at;
};

/* The caller frees it. */
struct auth *auth_new(void);
void auth_free(struct auth *auth);

void auth_forget_aggregated(struct auth *auth);
