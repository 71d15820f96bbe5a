/* Sends a request to its verb, or to the code of its endpoint. */
#include "fakeapi/verbs/call.h"

#include "common/base/encoding.h"
#include "common/kube/names.h"
#include "fakeapi/verbs/rest.h"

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
    struct fakeapi *api = request->api;
    const struct request *outer = api->serving;
    api->serving = request;
    dispatch(request);
    api->serving = outer;
}

void fakeapi_warn(struct fakeapi *api, struct text object, const char *warning)
{
    if (!api->own_warnings)
        return;
    AUTO_FREE char *key = name_key_of(object);
    VECTOR_PUSH(
        api->own_warnings,
        string_format("%.*s %s: %s", TEXT_ARG(json_get_word(object, "kind")), key, warning));
}

bool fakeapi_call(struct fakeapi *api, struct own_call call, struct error *error)
{
    const struct resource *resource = call.resource;
    AUTO_BUFFER path = {0};
    name_collection_path(&path, text_of(resource->api_version),
                         text_of(resource->is_namespaced ? call.namespace : NULL),
                         text_of(resource->plural));
    const char *steps[] = {call.name, call.subresource};
    ARRAY_EACH (step, steps) {
        if (*step && **step) {
            buffer_put(&path, '/');
            url_encode(&path, text_of(*step));
        }
    }
    struct request *request = request_new(api, call.method, path.data);
    request->author = call.author;
    const char *type = !string_equal(call.method, "PATCH") ? "application/json"
                       : resource->type ? "application/strategic-merge-patch+json"
                                        : "application/merge-patch+json";
    if (request_route(request) && request_decode(request, type, call.body))
        fakeapi_execute(request);
    AUTO_FREE char *message = json_get_string(buffer_text(&request->answer.document), "message");
    bool ok = request->answer.code < 300 || fail(error, "%s", message);
    if (ok && request->unknown_fields.count)
        ok =
            fail(error, "%s has no field \"%s\"", resource->kind, request->unknown_fields.items[0]);
    VECTOR_EACH (header, &request->warnings) {
        AUTO_FREE char *warning = json_get_string(text_of(strchr(*header, '"')), "");
        fakeapi_warn(api, call.body, warning);
    }
    request_free(request);
    return ok;
}
