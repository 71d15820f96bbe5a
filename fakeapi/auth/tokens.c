#include "fakeapi/auth/tokens.h"

#include "common/base/random.h"
#include "common/kube/names.h"
#include "fakeapi/request/status.h"
#include <stdio.h>

#define PRIVATE_CLAIMS "kubernetes.io"
#define EXTRA "authentication.kubernetes.io/"

/* In seconds: how long a token outlives its time, or the start of its object's deletion. */
enum { LEEWAY = 60 };

/* The release from which a token names its pod's node (KEP-4193). */
enum { NAMES_NODE_SINCE = 30 };

/* What a token can be bound to, besides its account. */
static const struct binding {
    const char *kind, *claim, *collection;
    bool is_namespaced;
} bindings[] = {
    {"Pod", "pod", "pods", true},
    {"Secret", "secret", "secrets", true},
    {"Node", "node", "nodes", false},
};

void bearer_free(struct bearer *bearer)
{
    free(bearer->user);
    tree_release(bearer->audiences);
}

static long long seconds_now(const struct fakeapi *api)
{
    return clock_wall(api->clock) / SECOND;
}

/* A new array. */
static tree *own_audiences(const struct fakeapi *api)
{
    tree *list = tree_new_array();
    TEXT_EACH (word, text_of(api->auth->options.audiences), ',')
        tree_push(list, tree_new_text(word));
    return list;
}

/* Whoever uses a token that the subject or a companion has asked for counts as that program. The
 * token's id says which, so that nothing need be remembered: its end is a hash of its start and of
 * the program's number. */

/* The subject's own token for 0, and then the companions'. NULL after the last. */
static const char *program_token(const struct fakeapi *api, size_t number)
{
    if (number > api->companion_tokens.count)
        return NULL;
    return number ? api->companion_tokens.items[number - 1].text : api->subject_token.text;
}

static struct short_string mark_id(struct text id, size_t program)
{
    enum { UNMARKED = 24 }; /* a UUID up to its last dash */
    struct text start = {id.data, MIN(id.size, UNMARKED)};
    struct short_string marked;
    snprintf(marked.text, sizeof marked.text, "%.*s%012llx", TEXT_ARG(start),
             (unsigned long long)(random_mix_text(program, start) >> 16));
    return marked;
}

/* The own token of the program that has asked for the token with this id; or absent. */
static struct text holder_of(const struct fakeapi *api, struct text id)
{
    for (size_t program = 0; program_token(api, program); program++)
        if (text_is(id, mark_id(id, program).text))
            return text_of(program_token(api, program));
    return NO_TEXT;
}

static struct short_string new_id(const struct request *request)
{
    AUTO_FREE char *salt = string_format("token %llu", (unsigned long long)request->id);
    struct short_string id = fakeapi_new_uid(request->api, text_of(salt));
    for (size_t program = 0; program_token(request->api, program); program++)
        if (text_is(request->own_token, program_token(request->api, program)))
            return mark_id(text_of(id.text), program);
    return id;
}

/* Checking */

/* Whether the object that a claim names, by name and UID, is still there. */
static bool check_bound(struct fakeapi *api, const char *collection, const char *namespace,
                        tree *claim, struct error *error)
{
    const char *name = tree_string(claim, "name");
    AUTO_FREE char *key = name_key(namespace, name);
    const struct object *object = store_find(&api->store, collection, key);
    if (!object)
        return fail(error, "%s \"%s\" not found", collection, name);
    struct timestamp deleted;
    if (!text_is(json_get_word(object->metadata, "uid"), tree_string(claim, "uid")) ||
        (timestamp_parse(json_get_word(object->metadata, "deletionTimestamp"), &deleted) &&
         deleted.seconds + LEEWAY < seconds_now(api)))
        return fail(error, "service account token has been invalidated");
    return true;
}

static bool check_claims(struct fakeapi *api, tree *claims, struct error *error)
{
    tree *own = tree_member(claims, PRIVATE_CLAIMS);
    const char *namespace = tree_string(own, "namespace");
    if (tree_integer(claims, "exp", INT64_MAX) < seconds_now(api) - LEEWAY)
        return fail(error, "service account token has expired");
    if (tree_integer(claims, "nbf", 0) > seconds_now(api) + LEEWAY)
        return fail(error, "service account token is not valid yet");
    if (!check_bound(api, "serviceaccounts", namespace, tree_get(own, "serviceaccount"), error))
        return false;
    ARRAY_EACH (row, bindings) /* a pod's token only tells of its node */
        if (tree_get(own, row->claim))
            return check_bound(api, row->collection, row->is_namespaced ? namespace : "",
                               tree_get(own, row->claim), error);
    return true;
}

static struct user *user_of_claims(tree *claims)
{
    static const struct {
        const char *key, *claim;
    } extras[] = {{EXTRA "node-name", "node.name"},
                  {EXTRA "node-uid", "node.uid"},
                  {EXTRA "pod-name", "pod.name"},
                  {EXTRA "pod-uid", "pod.uid"}};
    tree *own = tree_member(claims, PRIVATE_CLAIMS);
    AUTO_TREE *info = user_info_of_account(tree_string(own, "namespace"),
                                           tree_string(own, "serviceaccount.name"));
    tree_set_string(info, "uid", tree_string(own, "serviceaccount.uid"));
    AUTO_TREE *extra = tree_new_object();
    AUTO_FREE char *id = string_format("JTI=%s", tree_string(claims, "jti"));
    if (tree_get(claims, "jti"))
        tree_put(extra, EXTRA "credential-id", tree_format("[%s]", id));
    ARRAY_EACH (row, extras)
        if (*tree_string(own, row->claim))
            tree_put(extra, row->key, tree_format("[%s]", tree_string(own, row->claim)));
    if (tree_member_count(extra))
        tree_set(info, "extra", tree_retain(extra));
    return user_new(info);
}

static bool match_audiences(struct fakeapi *api, tree *given, tree *wanted, struct bearer *bearer,
                            struct error *error)
{
    AUTO_TREE *own = own_audiences(api);
    bearer->audiences = tree_new_array();
    TREE_ELEMENTS (audience, tree_length(wanted) ? wanted : own)
        if (tree_find(given ? given : own, "", tree_string(audience, "")))
            tree_push(bearer->audiences, tree_copy(audience));
    if (!tree_length(bearer->audiences))
        return fail(error, "the token is not meant for any of the target audiences");
    return true;
}

static bool authenticate_account(struct fakeapi *api, struct text token, tree *wanted,
                                 struct bearer *bearer, struct error *error)
{
    AUTO_BUFFER json = {0};
    if (!jwt_verify(&api->auth->keys, token, &json))
        return fail(error, "invalid bearer token");
    AUTO_TREE *claims = tree_parse(buffer_text(&json));
    if (!text_in_list(text_of(tree_string(claims, "iss")), api->auth->options.issuers))
        return fail(error, "invalid bearer token");
    tree *audience = tree_get(claims, "aud");
    AUTO_TREE *given = tree_is_string(audience) ? tree_format("[%s]", tree_string(audience, ""))
                                                : tree_retain(audience);
    if (!match_audiences(api, given, wanted, bearer, error) || !check_claims(api, claims, error))
        return fail_within(error, "invalid bearer token");
    bearer->user = user_of_claims(claims);
    bearer->own_token = holder_of(api, text_of(tree_string(claims, "jti")));
    return true;
}

bool token_authenticate(struct fakeapi *api, struct text token, tree *wanted, struct bearer *bearer,
                        struct error *error)
{
    *bearer = (struct bearer){0};
    const struct user *user = token_own_user(api, token);
    if (user)
        bearer->own_token = token;
    else
        user = map_get(&api->auth->static_users, token);
    if (!user)
        return authenticate_account(api, token, wanted, bearer, error);
    if (!match_audiences(api, NULL, wanted, bearer, error))
        return fail_within(error, "invalid bearer token");
    AUTO_TREE *info = user_info(user);
    bearer->user = user_new(info);
    return true;
}

const struct user *token_own_user(const struct fakeapi *api, struct text token)
{
    if (!fakeapi_is_own_token(api, token))
        return NULL;
    bool is_subject = fakeapi_author_of(api, token) == AUTHOR_SUBJECT;
    return is_subject && api->auth->subject ? api->auth->subject : &admin_user;
}

/* Issuing */

static tree *claim_of(const struct object *object)
{
    tree *claim = tree_format("{'name':%s}", object->name);
    tree_set(claim, "uid", tree_parse(json_get(object->metadata, "uid")));
    return claim;
}

static bool bind_to_pod(struct request *request, const struct object *pod, tree *own)
{
    AUTO_FREE char *account = json_get_string(pod->json, "spec.serviceAccountName");
    if (!string_equal(account, request->name))
        return status_bad_request(
            request,
            "cannot bind token for serviceaccount \"%s\" to pod running with different "
            "serviceaccount name.",
            request->name);
    AUTO_FREE char *name = json_get_string(pod->json, "spec.nodeName");
    const struct object *node = store_find(&request->api->store, "nodes", name);
    if (*name && request->api->catalog.minor >= NAMES_NODE_SINCE)
        tree_set(own, "node", node ? claim_of(node) : tree_format("{'name':%s}", name));
    return true;
}

/* Adds the claim for a BoundObjectReference. */
static bool bind(struct request *request, tree *reference, tree *own)
{
    const char *name = tree_string(reference, "name"), *uid = tree_string(reference, "uid");
    const char *kind = tree_string(reference, "kind");
    const struct binding *binding = NULL;
    ARRAY_EACH (row, bindings)
        if (string_equal(row->kind, kind) &&
            !name_group(text_of(tree_string(reference, "apiVersion"))).size)
            binding = row;
    if (!binding)
        return status_bad_request(request, "cannot bind token to object of type %s", kind);
    AUTO_FREE char *key = name_key(binding->is_namespaced ? request->namespace : "", name);
    const struct object *object = store_find(&request->api->store, binding->collection, key);
    if (!object)
        return status_missing(request, (struct status_details){"", binding->collection, name});
    if (string_equal(kind, "Pod") && !bind_to_pod(request, object, own))
        return false;
    if (*uid && !text_is(json_get_word(object->metadata, "uid"), uid))
        return status_conflict(request, (struct status_details){"", kind, name},
                               "the UID in the bound object reference (%s) does not match the UID "
                               "in record. The object might have been deleted and then recreated",
                               uid);
    tree_set(own, binding->claim, claim_of(object));
    return true;
}

static long long settle_life(struct request *request, tree *asked)
{
    long long seconds = tree_integer(asked, "spec.expirationSeconds", 0);
    long long longest = request->api->auth->options.longest_life / SECOND;
    if (!longest || seconds <= longest)
        return seconds;
    request_warn(request, "requested expiration of %lld seconds shortened to %lld seconds", seconds,
                 longest);
    tree_set_integer(asked, "spec.expirationSeconds", longest);
    return longest;
}

bool token_issue(struct request *request, const struct object *account, tree *asked)
{
    struct fakeapi *api = request->api;
    AUTO_TREE *own = tree_format("{'namespace':%s}", account->namespace);
    tree *reference = tree_get(asked, "spec.boundObjectRef");
    if (reference && !bind(request, reference, own))
        return false;
    tree_set(own, "serviceaccount", claim_of(account));
    if (!tree_length(tree_get(asked, "spec.audiences")))
        tree_set(asked, "spec.audiences", own_audiences(api));
    long long now = seconds_now(api), end = now + settle_life(request, asked);
    struct text issuers = text_of(api->auth->options.issuers);
    AUTO_FREE char *issuer = text_copy(text_cut(&issuers, ','));
    struct short_string id = new_id(request);
    AUTO_TREE *user = user_info_of_account(account->namespace, account->name);
    AUTO_TREE *claims = tree_format("{'exp':%lld,'iat':%lld,'iss':%s,'jti':%s,'nbf':%lld,'sub':%s}",
                                    end, now, issuer, id.text, now, tree_string(user, "username"));
    tree_set(claims, "aud", tree_copy(tree_get(asked, "spec.audiences")));
    tree_put(claims, PRIVATE_CLAIMS, tree_retain(own));
    AUTO_BUFFER json = {0}, token = {0};
    tree_print(&json, claims);
    jwt_sign(&api->auth->keys, buffer_text(&json), &token);
    tree_set(asked, "status",
             tree_format("{'token':%s,'expirationTimestamp':%s}", token.data,
                         timestamp_format((struct timestamp){end, 0}, 0).text));
    return true;
}
