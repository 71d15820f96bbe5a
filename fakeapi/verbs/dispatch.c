#include "fakeapi/verbs/dispatch.h"

#include "fakeapi/request/loss.h"
#include "fakeapi/request/state.h"
#include "fakeapi/verbs/rest.h"
#include "fakeapi/webhooks/conversion.h"
#include "fakeapi/webhooks/registry.h"
#include <assert.h>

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
    string_list_free(&request->unknown_fields); /* of an earlier attempt */
    if (request_connects(request))
        return rest_connect(request);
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
        return status_unsupported_endpoint(request);
    return verbs[request->verb](request);
}

/* Brings the objects of an answer into the request's version. It may wait. */
static void decode(struct request *request)
{
    struct answer *answer = &request->answer;
    object_list *listed = &request->listing.objects;
    if (request->phase != PHASE_DECODE)
        request_enter(request, PHASE_DECODE);
    if (answer->object ? !conversion_of_objects(request, &answer->object, 1)
                       : !conversion_of_objects(request, listed->items, listed->count))
        return;
    conversion_forget(request);
    /* Only now can a field selector read them. */
    size_t kept = 0;
    VECTOR_EACH (object, listed) {
        if (request_selects(request, *object))
            listed->items[kept++] = *object;
        else
            object_release(*object);
    }
    listed->count = kept;
}

void fakeapi_execute(struct request *request)
{
    assert(request->phase >= PHASE_EXECUTE && request->phase <= PHASE_DECODE);
    struct fakeapi *api = request->api;
    const struct request *outer = api->serving;
    api->serving = request;
    if (request->phase == PHASE_EXECUTE && request->resource)
        request->is_converted = webhooks_converter(api, request->resource);
    while (!request->answer.code && !request->awaited) {
        if (request->phase == PHASE_EXECUTE)
            dispatch(request);
        else
            write_advance(request->write);
    }
    api->serving = outer;
    if (request->is_converted && !request->is_internal && request->answer.code / 100 == 2)
        decode(request);
}
