/* Sends a request to its verb, or to the code of its endpoint. */
#include "fakeapi/rest/rest.h"

#include "fakeapi/fakeapi.h"

static bool refuse(struct request *request)
{
    const struct resource *endpoint = request->endpoint;
    AUTO_FREE char *what = string_format("%s%s%s", endpoint->plural,
                                         *endpoint->subresource ? "/" : "", endpoint->subresource);
    return status_unsupported(request, what);
}

bool rest_execute(struct request *request)
{
    static const struct route {
        const char *words;
        bool (*serve)(struct request *request);
    } kinds[] =
        {
            {"Binding", rest_bind},
            {"Eviction", rest_evict},
            {"Scale", rest_scale},
            {"TokenRequest", rest_issue_token},
            {"SubjectAccessReview,SelfSubjectAccessReview,LocalSubjectAccessReview,"
             "SelfSubjectRulesReview,SelfSubjectReview,TokenReview",
             rest_review},
        },
      verbs[] = {
          {"get", rest_get},       {"list", rest_list},
          {"watch", rest_watch},   {"create", rest_create},
          {"update", rest_update}, {"patch", rest_patch},
          {"delete", rest_delete}, {"deletecollection", rest_delete_collection},
      };
    const struct resource *endpoint = request->endpoint;
    if (!endpoint)
        return rest_serve_path(request);
    if (request_is_write(request) && !rest_check_options(request))
        return false;
    ARRAY_EACH (row, kinds)
        if (endpoint->type && text_in_list(text_of(endpoint->kind), row->words))
            return row->serve(request);
    if (*endpoint->subresource
            ? !text_in_list(text_of(endpoint->subresource),
                            "status,approval,finalize,resize,ephemeralcontainers")
            : !resource_allows(endpoint, "get"))
        return refuse(request);
    ARRAY_EACH (row, verbs)
        if (request_is(request, row->words))
            return row->serve(request);
    return status_not_allowed(request);
}
