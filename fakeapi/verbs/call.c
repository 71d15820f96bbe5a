#include "fakeapi/verbs/call.h"

#include "common/base/encoding.h"
#include "common/kube/names.h"
#include "fakeapi/request/route.h"
#include "fakeapi/request/state.h"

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
    struct request *request = request_new_internal(api, call.author, call.method, path.data);
    const char *type = !string_equal(call.method, "PATCH") ? "application/json"
                       : resource->type ? "application/strategic-merge-patch+json"
                                        : "application/merge-patch+json";
    if (request_route(request) && request_decode(request, type, call.body))
        api->execute(request);
    AUTO_FREE char *message = json_get_string(buffer_text(&request->answer.document), "message");
    bool ok = true;
    if (request->answer.code >= 300)
        ok = fail(error, "%s", message);
    else if (request->unknown_fields.count)
        ok =
            fail(error, "%s has no field \"%s\"", resource->kind, request->unknown_fields.items[0]);
    VECTOR_EACH (header, &request->warnings) {
        AUTO_FREE char *warning = json_get_string(text_of(strchr(*header, '"')), "");
        fakeapi_warn(api, call.body, warning);
    }
    request_free(request);
    return ok;
}
