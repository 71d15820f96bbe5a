/* Questions about who may do what, and requests for tokens. */
#include "fakeapi/auth/authorize.h"
#include "fakeapi/auth/tokens.h"
#include "fakeapi/validation/validator.h"
#include "fakeapi/verbs/rest.h"

static bool review_token(struct request *request, tree *review)
{
    const char *token = tree_string(review, "spec.token");
    if (!*token)
        return status_bad_request(request, "token is required for TokenReview in authentication");
    SCOPED(bearer_free) struct bearer bearer = {0};
    struct error error;
    if (!token_authenticate(request->api, text_of(token), tree_get(review, "spec.audiences"),
                            &bearer, &error)) {
        tree_set(review, "status", tree_format("{'error':%s}", error.message));
        return true;
    }
    tree_set(review, "status",
             tree_format("{'authenticated':true,'user':%.*s}", TEXT_ARG(bearer.user->info)));
    tree_set(review, "status.audiences", tree_retain(bearer.audiences));
    return true;
}

static bool review_self(struct request *request, tree *review)
{
    tree_set(review, "metadata",
             tree_format("{'creationTimestamp':%s}", fakeapi_now(request->api).text));
    tree_set(review, "status.userInfo", user_info(request->user));
    return true;
}

static void list_rules(struct request *request, const char *namespace, tree *status)
{
    SCOPED(grants_free) struct grants grants = {0};
    rbac_grants_of_user(request->api, request->user, namespace, &grants);
    VECTOR_EACH (grant, &grants.list) {
        if (!json_is_empty(json_get(grant->rule, "resources")))
            tree_append(status, "resourceRules", tree_parse(grant->rule));
        if (!json_is_empty(json_get(grant->rule, "nonResourceURLs")))
            tree_append(status, "nonResourceRules", tree_parse(grant->rule));
    }
    AUTO_BUFFER errors = {0};
    grants_write_errors(&grants, &errors);
    if (errors.size)
        tree_set_string(status, "evaluationError", errors.data);
}

/* Unlike the other reviews, its answer does not repeat the question. */
static bool review_rules(struct request *request, tree *review)
{
    const char *namespace = tree_string(review, "spec.namespace");
    if (!*namespace)
        return status_bad_request(request, "no namespace on request");
    enum authorization authorization = request->api->auth->options.authorization;
    tree *status =
        authorization == AUTHORIZE_ALWAYS
            ? tree_format("{'resourceRules':[{'verbs':['*'],'apiGroups':['*'],'resources':['*']}],"
                          "'nonResourceRules':[{'verbs':['*'],'nonResourceURLs':['*']}]}")
            : tree_format("{'resourceRules':[],'nonResourceRules':[]}");
    if (authorization == AUTHORIZE_BY_RBAC)
        list_rules(request, namespace, status);
    tree_set(review, "metadata", tree_format("{}"));
    tree_set(review, "spec", tree_format("{}"));
    tree_set(review, "status", status);
    return true;
}

static bool check_question(struct request *request, tree *spec, bool is_of_self)
{
    struct validator self = {.request = request};
    tree *resource = tree_get(spec, "resourceAttributes");
    tree *other = tree_get(spec, "nonResourceAttributes");
    if (resource && other)
        field_invalid(&self, "spec.nonResourceAttributes", other,
                      "cannot be specified in combination with resourceAttributes");
    if (!resource && !other)
        field_invalid(&self, "spec.resourceAttributes", NULL,
                      "exactly one of nonResourceAttributes or resourceAttributes must be given");
    if (!is_of_self && !*tree_string(spec, "user") && !tree_length(tree_get(spec, "groups")) &&
        !tree_length(tree_get(spec, "group")))
        field_invalid(&self, "spec.user", NULL, "at least one of user or group must be given");
    if (*request->namespace && resource &&
        !string_equal(tree_string(resource, "namespace"), request->namespace))
        field_invalid(&self, "spec.resourceAttributes.namespace", tree_get(resource, "namespace"),
                      "must match metadata.namespace");
    if (*request->namespace && other)
        field_invalid(&self, "spec.nonResourceAttributes", other,
                      "disallowed on this kind of request");
    return validator_conclude(&self, (struct status_details){request->resource->group, "", ""});
}

static bool review_access(struct request *request, tree *review)
{
    bool is_of_self = text_starts(text_of(request->endpoint->kind), "Self");
    tree *spec = tree_get(review, "spec");
    if (!rest_settle_identity(request, review) || !check_question(request, spec, is_of_self))
        return false;
    AUTO_TREE *info = tree_format("{'username':%s}", tree_string(spec, "user"));
    tree_set(info, "groups", tree_copy(tree_get(spec, "groups")));
    tree_default(info, "groups", tree_copy(tree_get(spec, "group"))); /* in v1beta1 */
    AUTO_FREE struct user *named = user_new(info);
    tree *other = tree_get(spec, "nonResourceAttributes");
    tree *asked = other ? other : tree_get(spec, "resourceAttributes");
    struct access access = {.user = is_of_self ? request->user : named,
                            .verb = tree_string(asked, "verb"),
                            .path = other ? tree_string(other, "path") : NULL,
                            .group = tree_string(asked, "group"),
                            .resource = tree_string(asked, "resource"),
                            .subresource = tree_string(asked, "subresource"),
                            .namespace = tree_string(asked, "namespace"),
                            .name = tree_string(asked, "name")};
    AUTO_BUFFER reason = {0};
    bool is_allowed = auth_allows(request->api, &access, &reason);
    tree_set(review, "status",
             tree_format("{'allowed':%.*s,'reason':%s}", TEXT_ARG(json_truth(is_allowed)),
                         buffer_string(&reason)));
    return true;
}

static bool commit_review(struct write *write)
{
    struct request *request = write->request;
    static const struct {
        const char *kind;
        bool (*review)(struct request *request, tree *review);
    } reviewers[] = {{"TokenReview", review_token},
                     {"SelfSubjectReview", review_self},
                     {"SelfSubjectRulesReview", review_rules}};
    bool (*answer)(struct request *, tree *) = review_access;
    ARRAY_EACH (row, reviewers)
        if (string_equal(request->endpoint->kind, row->kind))
            answer = row->review;
    tree *review = write->admission.object;
    return answer(request, review) && rest_answer_with(request, 201, review);
}

bool rest_review(struct request *request)
{
    static const struct write_steps steps = {.commit = commit_review};
    return rest_submit(request, &steps);
}

static bool prepare_token(struct write *write)
{
    const long long shortest = 600, longest = 1LL << 32;
    struct request *request = write->request;
    tree *asked = write->admission.object;
    const struct object *account = request_object(request);
    if (!account)
        return status_not_found(request);
    long long seconds = tree_integer(asked, "spec.expirationSeconds", 0);
    if (seconds < shortest || seconds > longest)
        return status_invalid(
            request, (struct status_details){"authentication.k8s.io", "TokenRequest", ""},
            FIELD_INVALID, "spec.expirationSeconds", "%lld: may not specify a duration %s", seconds,
            seconds < shortest ? "less than 10 minutes" : "larger than 2^32 seconds");
    struct fakeapi *api = request->api;
    tree_set_string(asked, "metadata.name", request->name);
    tree_set_string(asked, "metadata.namespace", request->namespace);
    tree_set_string(asked, "metadata.creationTimestamp", fakeapi_now(api).text);
    tree_set(asked, "metadata.uid", tree_parse(json_get(account->metadata, "uid")));
    return true;
}

static bool commit_token(struct write *write)
{
    struct request *request = write->request;
    const struct object *account = request_object(request);
    if (!account)
        return status_not_found(request);
    tree *asked = write->admission.object;
    return token_issue(request, account, asked) && rest_answer_with(request, 201, asked);
}

bool rest_issue_token(struct request *request)
{
    static const struct write_steps steps = {.prepare = prepare_token, .commit = commit_token};
    return rest_submit(request, &steps);
}
