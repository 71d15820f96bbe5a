/* Roles and bindings: which rules hold for a user, and what a rule allows. */
#pragma once

#include "fakeapi/auth/defaults.h"

/* Something that a user wants to do. Its strings are borrowed, and NULL stands for "". */
struct access {
    const struct user *user;
    const char *verb;
    const char *path; /* of what is no resource; NULL for a resource */
    const char *group, *resource, *subresource, *namespace, *name;
};

/* A PolicyRule, and the subject of a binding through which a user has it. All of it is borrowed
 * from the store, and lasts until that changes. */
struct grant {
    struct text rule, subject;
    const struct object *binding;
};

struct grants {
    VECTOR(struct grant) list;
    string_list errors; /* for each role that is missing */
};
void grants_free(struct grants *grants);

/* Adds all that the user has in the whole cluster, and in the namespace unless that is "". */
void rbac_grants_of_user(struct fakeapi *api, const struct user *user, const char *namespace,
                         struct grants *out);

/* Adds the rules of the role that the JSON of a RoleRef names. Returns false if it is missing. */
bool rbac_grants_of_role(struct fakeapi *api, struct text reference, const char *namespace,
                         struct grants *out);

/* The first that allows the access, whoever its user is; or NULL. */
const struct grant *grants_find(const struct grants *grants, const struct access *access);

/* Appends the errors as Go lists them: one as it is, and several in brackets. */
void grants_write_errors(const struct grants *grants, struct buffer *out);
