/* Who a request comes from, as Kubernetes sees it. */
#pragma once

#include "common/json/tree.h"

struct user {
    const char *name;
    const char *groups; /* comma-separated */
};

/* Whoever has one of the server's tokens. */
extern const struct user admin_user;

/* The server itself, in an internal request. */
extern const struct user apiserver_user;

/* A new tree of its UserInfo. */
tree *user_info(const struct user *user);
