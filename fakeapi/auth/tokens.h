/* Bearer tokens: the server's own, those of a token file, and those of service accounts. */
#pragma once

#include "fakeapi/auth/state.h"

/* What a token proves. */
struct bearer {
    struct user *user;
    /* The server's own token that it is, or whose holder asked for it; or else absent. It lasts as
     * long as the token and the server. */
    struct text own_token;
    tree *audiences; /* those of the wanted ones that it is meant for */
};
void bearer_free(struct bearer *bearer);

/* `wanted` is an array of audiences, or NULL for the server's. The caller frees `bearer`. */
bool token_authenticate(struct fakeapi *api, struct text token, tree *wanted, struct bearer *bearer,
                        struct error *error);

/* Whose one of the server's own tokens is, or NULL for any other. */
const struct user *token_own_user(const struct fakeapi *api, struct text token);

/* Completes a TokenRequest for the stored `account`: its defaults, and its status. A token that
 * the subject or a companion asks for counts as theirs. */
bool token_issue(struct request *request, const struct object *account, tree *asked);
