#include "fakeapi/auth/state.h"

struct auth *auth_new(void)
{
    struct auth *auth = NEW(struct auth);
    auth->options.issuers = auth->options.audiences = "https://kubernetes.default.svc";
    return auth;
}

void auth_free(struct auth *auth)
{
    map_clear(&auth->static_users, free);
    map_clear(&auth->defaults, object_release_value);
    jwt_keys_free(&auth->keys);
    free(auth->subject);
    free(auth);
}
