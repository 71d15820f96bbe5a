#include "fakeapi/verbs/dispatch.h"

#include "fakeapi/request/loss.h"
#include "fakeapi/request/state.h"
#include "fakeapi/verbs/rest.h"
#include <assert.h>

static bool refuse(struct request *request)
{
    const struct resource *endpoint = request->endpoint;
    AUTO_FREE char *what = string_format("%s%s%s", endpoint->plural,
                                         *endpoint->subresource ? "/" : "", endpoint->subresource);
    return status_unsupported(request, what);
}

static bool dispatch(struct request *request)
{
    static const struct route {
        const char *words;
        bool (*serve)(struct request *request);
    } kinds[] = {
        {"Binding", rest_bind},
        {"Eviction", rest_evict},
        {"Scale", rest_scale},
        {"TokenRequest", rest_issue_token},
        {"SubjectAccessReview,SelfSubjectAccessReview,LocalSubjectAccessReview,"
         "SelfSubjectRulesReview,SelfSubjectReview,TokenReview",
         rest_review},
    };
    static bool (*const verbs[])(struct request * request) = {
        [VERB_GET] = rest_get,       [VERB_LIST] = rest_list,
        [VERB_WATCH] = rest_watch,   [VERB_CREATE] = rest_create,
        [VERB_UPDATE] = rest_update, [VERB_PATCH] = rest_patch,
        [VERB_DELETE] = rest_delete, [VERB_DELETE_COLLECTION] = rest_delete_collection,
    };
    const struct resource *endpoint = request->endpoint;
    if (!endpoint)
        return rest_serve_path(request);
    if (request_is_write(request) && !rest_check_options(request))
        return false;
    if (request->verb >= VERB_DELETE) /* any other body is the verb's to read */
        loss_note_written(request, &(string_list){0});
    ARRAY_EACH (row, kinds)
        if (endpoint->type && text_in_list(text_of(endpoint->kind), row->words))
            return row->serve(request);
    if (*endpoint->subresource
            ? !text_in_list(text_of(endpoint->subresource),
                            "status,approval,finalize,resize,ephemeralcontainers")
            : !resource_allows(endpoint, "get"))
        return refuse(request);
    return verbs[request->verb](request);
}

void fakeapi_execute(struct request *request)
{
    assert(request->phase >= PHASE_EXECUTE && request->phase <= PHASE_COMMIT);
    struct fakeapi *api = request->api;
    const struct request *outer = api->serving;
    api->serving = request;
    while (!request->answer.code && !request->is_waiting) {
        if (request->phase == PHASE_EXECUTE)
            dispatch(request);
        else
            write_advance(request->write);
    }
    api->serving = outer;
}
