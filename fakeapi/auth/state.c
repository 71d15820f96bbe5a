#include "fakeapi/auth/state.h"

struct auth *auth_new(void)
{
    struct auth *auth = NEW(struct auth);
    auth->options.issuers = auth->options.audiences = "https://kubernetes.default.svc";
    return auth;
}

static void free_list(void *list)
{
    object_list_free(list);
    free(list);
}

void auth_forget_aggregated(struct auth *auth)
{
    map_clear(&auth->aggregated, free_list);
}

void auth_free(struct auth *auth)
{
    auth_forget_aggregated(auth);
    lookup_free(&auth->cluster_bindings);
    lookup_free(&auth->bindings);
    map_clear(&auth->static_users, free);
    map_clear(&auth->defaults, object_release_value);
    jwt_keys_free(&auth->keys);
    free(auth->subject);
    free(auth);
}
