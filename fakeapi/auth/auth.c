#include "fakeapi/auth/auth.h"

#include "fakeapi/auth/defaults.h"
#include "fakeapi/auth/state.h"

/* Takes one field off a line of CSV. The caller frees it. */
static char *take_field(struct text *line)
{
    if (!text_skip(line, "\""))
        return text_copy(text_cut(line, ','));
    AUTO_BUFFER field = {0};
    buffer_append(&field, text_cut(line, '"'));
    while (text_skip(line, "\"")) {
        buffer_put(&field, '"');
        buffer_append(&field, text_cut(line, '"'));
    }
    text_cut(line, ',');
    return text_copy(buffer_text(&field));
}

/* TOKEN,USER,UID[,"GROUP,..."] */
static bool add_static_user(struct auth *auth, struct text line, struct error *error)
{
    AUTO_FREE char *token = take_field(&line);
    AUTO_FREE char *name = take_field(&line);
    if (!line.data)
        return fail(error, "it needs a token, a user and a UID");
    AUTO_FREE char *uid = take_field(&line);
    AUTO_FREE char *groups = take_field(&line);
    AUTO_TREE *info = tree_format("{'username':%s}", name);
    if (*uid)
        tree_set_string(info, "uid", uid);
    TEXT_EACH (group, text_of(groups), ',')
        tree_append(info, "groups", tree_new_text(group));
    user_info_join(info, AUTHENTICATED);
    if (*token)
        free(map_put(&auth->static_users, text_of(token), user_new(info)));
    return true;
}

bool auth_configure(struct fakeapi *api, const struct auth_options *options, struct error *error)
{
    struct auth *auth = api->auth;
    const char *issuers = options->issuers ? options->issuers : auth->options.issuers;
    auth->options = *options;
    auth->options.issuers = issuers;
    if (!options->audiences)
        auth->options.audiences = issuers;
    int number = 0;
    TEXT_EACH (line, text_of(options->static_tokens), '\n') {
        number++;
        if (line.size && !add_static_user(auth, line, error))
            return fail_within(error, "line %d of the token file", number);
    }
    return jwt_keys_read(&auth->keys, options->signing_key, options->verifying_keys, error);
}

static void publish_authority(struct fakeapi *api)
{
    const char *authority = api->auth->options.client_authority;
    AUTO_BUFFER json = {0};
    json_write(&json,
               "{'kind':'ConfigMap','apiVersion':'v1','metadata':{"
               "'name':'extension-apiserver-authentication','namespace':'kube-system','uid':%s,"
               "'resourceVersion':'0','creationTimestamp':%s}",
               fakeapi_new_uid(api, TEXT("authority")).text, fakeapi_now(api).text);
    if (authority)
        json_write(&json, ",'data':{'client-ca-file':%s}", authority);
    buffer_put(&json, '}');
    store_put(&api->store, store_collection(&api->store, "configmaps"), buffer_text(&json), false,
              AUTHOR_SERVER);
}

void auth_publish(struct fakeapi *api)
{
    publish_authority(api);
    MAP_EACH (entry, auth_defaults(api)) {
        const struct object *object = entry->value;
        store_put(&api->store, object->collection, object->json, false, AUTHOR_SERVER);
    }
    map_clear(&api->auth->defaults, object_release_value);
}

bool auth_run_subject_as(struct fakeapi *api, const char *account, struct error *error)
{
    const struct object *stored = store_find(&api->store, "serviceaccounts", account);
    if (!stored)
        return fail(error, "there is no ServiceAccount %s; --load its manifest and its roles",
                    account);
    AUTO_TREE *info = user_info_of_account(stored->namespace, stored->name);
    tree_set(info, "uid", tree_parse(json_get(stored->metadata, "uid")));
    free(api->auth->subject);
    api->auth->subject = user_new(info);
    return true;
}
