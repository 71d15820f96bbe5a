/* Who a request comes from, as Kubernetes sees it. */
#pragma once

#include "common/json/tree.h"

#define MASTERS "system:masters"
#define AUTHENTICATED "system:authenticated"

struct user {
    const char *name;
    struct text info; /* its UserInfo, as JSON */
};

/* Whoever has one of the server's own tokens. */
extern const struct user admin_user;

/* The server itself, in an internal request. */
extern const struct user apiserver_user;

/* From a UserInfo, which stays the caller's. The caller frees the user with `free`. */
struct user *user_new(tree *info);

/* A new tree of its UserInfo. */
tree *user_info(const struct user *user);

bool user_is_in(const struct user *user, const char *group);

/* Adds the group to a UserInfo that lacks it. */
void user_info_join(tree *info, const char *group);

/* A new UserInfo, with the groups that each service account of that namespace is in. */
tree *user_info_of_account(const char *namespace, const char *name);

/* Whether a user's name is a service account's. If so, the texts lie inside it. */
bool user_name_is_account(const char *user, struct text *namespace, struct text *name);
