#include "fakeapi/request/state.h"

#include "common/base/random.h"
#include <assert.h>
#include <openssl/crypto.h>

void fakeapi_observe(struct fakeapi *api, const struct observer *observer, void *context)
{
    assert(!api->store.readers);
    VECTOR_PUSH(&api->observations, (struct observation){observer, context});
}

void fakeapi_ignore(struct fakeapi *api, const void *context)
{
    assert(!api->store.readers);
    for (size_t i = api->observations.count; i--;)
        if (api->observations.items[i].context == context)
            VECTOR_REMOVE(&api->observations, i);
}

void fakeapi_foresee(struct fakeapi *api, const struct collection *collection,
                     const struct key_batch *batch)
{
    store_prefetch(collection, batch);
    FAKEAPI_NOTIFY(api, on_foreseen, collection, batch);
}

struct short_string fakeapi_new_uid(const struct fakeapi *api, struct text salt)
{
    uint64_t state = random_mix_text(random_mix(api->seed, (uint64_t)api->store.revision), salt);
    return random_uuid(&state);
}

struct short_string fakeapi_now(const struct fakeapi *api)
{
    return time_format(clock_wall(api->clock), 0);
}

static bool is_token(struct text given, const struct short_string *token)
{
    return given.size == strlen(token->text) && !CRYPTO_memcmp(given.data, token->text, given.size);
}

enum author fakeapi_author_of(const struct fakeapi *api, struct text token)
{
    if (is_token(token, &api->subject_token))
        return AUTHOR_SUBJECT;
    VECTOR_EACH (each, &api->companion_tokens)
        if (is_token(token, each))
            return AUTHOR_COMPANION;
    return AUTHOR_CLIENT;
}

bool fakeapi_is_own_token(const struct fakeapi *api, struct text token)
{
    return fakeapi_author_of(api, token) != AUTHOR_CLIENT || is_token(token, &api->token);
}

bool fakeapi_runs_plugin(const struct fakeapi *api, const char *name)
{
    const char *disabled = api->admission.disabled_plugins;
    return !text_in_list(
        text_of(name), disabled ? disabled : "ServiceAccount,TaintNodesByCondition,ResourceQuota");
}
