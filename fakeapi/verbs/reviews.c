/* Questions about who may do what, and tokens. Each user may do anything. */
#include "fakeapi/request/state.h"
#include "fakeapi/verbs/rest.h"

static tree *review_token(const struct fakeapi *api, tree *review)
{
    const char *token = tree_string(review, "spec.token");
    const struct user *user = fakeapi_user_of(api, text_of(token));
    if (!user)
        return tree_format("{'error':'invalid bearer token'}");
    tree *status = tree_format("{'authenticated':true}");
    tree_set(status, "user", user_info(user));
    return status;
}

/* Unlike the other reviews, its answer does not repeat the question. */
static bool review_rules(struct request *request, tree *review)
{
    if (!*tree_string(review, "spec.namespace"))
        return status_bad_request(request, "no namespace on request");
    tree_set(review, "metadata", tree_format("{}"));
    tree_set(review, "spec", tree_format("{}"));
    tree_set(review, "status",
             tree_format("{'resourceRules':[{'verbs':['*'],'apiGroups':['*'],'resources':['*']}],"
                         "'nonResourceRules':[{'verbs':['*'],'nonResourceURLs':['*']}]}"));
    return rest_answer_with(request, 201, review);
}

bool rest_review(struct request *request)
{
    AUTO_TREE *review = rest_read_body(request);
    if (!review)
        return false;
    const char *kind = request->endpoint->kind;
    if (string_equal(kind, "SelfSubjectRulesReview"))
        return review_rules(request, review);
    if (string_equal(kind, "TokenReview"))
        tree_set(review, "status", review_token(request->api, review));
    else if (string_equal(kind, "SelfSubjectReview"))
        tree_set(review, "status.userInfo", user_info(request->user));
    else
        tree_set(review, "status", tree_format("{'allowed':true}"));
    return rest_answer_with(request, 201, review);
}

/* The caller gets its own token back: that works here, and keeps a subject the subject. */
bool rest_issue_token(struct request *request)
{
    enum { SHORTEST_LIFE = 600 };
    AUTO_TREE *asked = rest_read_body(request);
    if (!asked)
        return false;
    if (!request_object(request))
        return status_not_found(request);
    long long seconds = MIN(tree_integer(asked, "spec.expirationSeconds", 0), INT32_MAX);
    if (seconds < SHORTEST_LIFE)
        return status_invalid(request,
                              (struct status_details){"authentication.k8s.io", "TokenRequest", ""},
                              FIELD_INVALID, "spec.expirationSeconds",
                              "%lld: may not specify a duration less than 10 minutes", seconds);
    struct fakeapi *api = request->api;
    bool is_subject = request->author == AUTHOR_SUBJECT && api->has_seen_subject_token;
    const char *token = is_subject ? api->subject_token.text : api->token.text;
    if (request->author == AUTHOR_COMPANION) /* the one that it came with */
        token = http_header(&request->stream->incoming, "authorization") + strlen("Bearer ");
    tree_set_string(asked, "metadata.name", request->name);
    tree_set_string(asked, "metadata.namespace", request->namespace);
    tree_set_string(asked, "metadata.creationTimestamp", fakeapi_now(request->api).text);
    tree_set_string(asked, "metadata.uid", fakeapi_new_uid(api, text_of(request->target)).text);
    tree_default(asked, "spec.audiences", tree_format("['https://kubernetes.default.svc']"));
    tree_set(asked, "status",
             tree_format("{'token':%s,'expirationTimestamp':%s}", token,
                         time_format(clock_wall(api->clock) + seconds * SECOND, 0).text));
    return rest_answer_with(request, 201, asked);
}
