/* What a user may do. */
#pragma once

#include "fakeapi/auth/rbac.h"

/* It only reads the store. Unless `reason` is NULL, it gains what a SubjectAccessReview would give
 * as one, which may be nothing. */
bool auth_allows(struct fakeapi *api, const struct access *access, struct buffer *reason);

/* Whether the user may do anything, whatever the roles say. */
bool auth_is_unbounded(const struct fakeapi *api, const struct user *user);

/* Answers 403 unless the access is allowed. */
bool auth_require(struct request *request, const struct access *access);

/* The same for what a client's method and path ask, whether or not the server has such a path. */
bool auth_authorize(struct request *request);
