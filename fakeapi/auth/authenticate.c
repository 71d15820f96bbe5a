#include "fakeapi/auth/authenticate.h"

#include "common/base/encoding.h"
#include "common/net/server.h"
#include "fakeapi/auth/authorize.h"
#include "fakeapi/auth/tokens.h"
#include "fakeapi/request/status.h"

#define ANONYMOUS "system:anonymous"
#define UNAUTHENTICATED "system:unauthenticated"

static void become(struct request *request, struct user *taken)
{
    request_own(request, taken, free);
    request->user = taken;
}

static struct user *user_of_certificate(const struct tls_peer *peer, int minor)
{
    enum { CREDENTIAL_ID_SINCE = 32, UID_SINCE = 33 }; /* AllowParsingUserUIDFromCertAuth */
    AUTO_TREE *info = tree_format("{'username':%s}", peer->name);
    if (peer->uid && minor >= UID_SINCE)
        tree_set_string(info, "uid", peer->uid);
    VECTOR_EACH (group, &peer->organizations)
        tree_append(info, "groups", tree_new_string(*group));
    user_info_join(info, AUTHENTICATED);
    AUTO_FREE char *id = string_format("X509SHA256=%s", peer->fingerprint);
    if (minor >= CREDENTIAL_ID_SINCE)
        tree_set(info, "extra",
                 tree_format("{'authentication.kubernetes.io/credential-id':[%s]}", id));
    return user_new(info);
}

static bool authenticate_token(struct request *request, struct text token)
{
    request->user = token_own_user(request->api, token);
    if (request->user) {
        request->own_token = token;
        return true;
    }
    SCOPED(bearer_free) struct bearer bearer = {0};
    struct error ignored;
    if (request->api->upstream || !token_authenticate(request->api, token, NULL, &bearer, &ignored))
        return false;
    become(request, bearer.user);
    bearer.user = NULL;
    request->own_token = bearer.own_token;
    return true;
}

bool auth_authenticate(struct request *request)
{
    struct fakeapi *api = request->api;
    const struct tls_peer *peer = http_server_peer(request->stream);
    if (peer && peer->is_trusted && *peer->name) {
        become(request, user_of_certificate(peer, api->catalog.minor));
        return true;
    }
    struct text token = text_of(http_header(&request->stream->incoming, "authorization"));
    if (text_skip_caseless(&token, "bearer ") && token.size)
        return authenticate_token(request, token);
    if (!api->auth->options.allows_anonymous || (peer && !peer->is_trusted))
        return false;
    AUTO_TREE *info = tree_format("{'username':%s,'groups':[%s]}", ANONYMOUS, UNAUTHENTICATED);
    become(request, user_new(info));
    return true;
}

static bool may_impersonate(struct request *request, struct access access)
{
    access.user = request->user;
    access.verb = "impersonate";
    return auth_require(request, &access);
}

/* A new UserInfo, or NULL. */
static tree *impersonate_user(struct request *request, const char *user)
{
    struct text namespace_text, name_text;
    if (!user_name_is_account(user, &namespace_text, &name_text))
        return may_impersonate(request, (struct access){.resource = "users", .name = user})
                   ? tree_format("{'username':%s}", user)
                   : NULL;
    AUTO_FREE char *namespace = text_copy(namespace_text);
    AUTO_FREE char *name = text_copy(name_text);
    if (!may_impersonate(
            request,
            (struct access){.resource = "serviceaccounts", .namespace = namespace, .name = name}))
        return NULL;
    tree *info = user_info_of_account(namespace, name);
    if (*http_header(&request->stream->incoming, "impersonate-group"))
        tree_set(info, "groups", NULL);
    return info;
}

static bool impersonate_extra(struct request *request, struct text escaped, const char *value,
                              tree *info)
{
    AUTO_BUFFER decoded = {0};
    AUTO_FREE char *key =
        text_copy(url_decode(&decoded, escaped, false) ? buffer_text(&decoded) : escaped);
    tree_default(info, "extra", tree_new_object());
    tree *extra = tree_get(info, "extra");
    if (!tree_member(extra, key))
        tree_put(extra, key, tree_new_array());
    tree_push(tree_member(extra, key), tree_new_string(value));
    return may_impersonate(request, (struct access){.group = "authentication.k8s.io",
                                                    .resource = "userextras",
                                                    .subresource = key,
                                                    .name = value});
}

/* Adds what one header says of the user, besides its name. */
static bool impersonate_part(struct request *request, const struct http_header *header, tree *info)
{
    struct text name = text_of(header->name);
    if (text_skip(&name, "impersonate-extra-"))
        return impersonate_extra(request, name, header->value, info);
    if (text_is(name, "impersonate-group")) {
        tree_append(info, "groups", tree_new_string(header->value));
        return may_impersonate(request,
                               (struct access){.resource = "groups", .name = header->value});
    }
    if (!text_is(name, "impersonate-uid"))
        return true;
    tree_set_string(info, "uid", header->value);
    return may_impersonate(request, (struct access){.group = "authentication.k8s.io",
                                                    .resource = "uids",
                                                    .name = header->value});
}

bool auth_impersonate(struct request *request)
{
    const struct http_message *message = &request->stream->incoming;
    const char *user = http_header(message, "impersonate-user");
    if (!*user) {
        VECTOR_EACH (header, &message->headers)
            if (text_starts(text_of(header->name), "impersonate-") && *header->value)
                return status_fail(request, 500, "InternalError",
                                   "requested %s without impersonating a user", header->name);
        return true;
    }
    AUTO_TREE *info = impersonate_user(request, user);
    if (!info)
        return false;
    VECTOR_EACH (header, &message->headers)
        if (!impersonate_part(request, header, info))
            return false;
    if (string_equal(user, ANONYMOUS))
        user_info_join(info, UNAUTHENTICATED);
    else if (!tree_find(tree_get(info, "groups"), "", UNAUTHENTICATED))
        user_info_join(info, AUTHENTICATED);
    become(request, user_new(info));
    return true;
}
