#include "fakeapi/verbs/call.h"

#include "common/base/encoding.h"
#include "common/kube/names.h"
#include "fakeapi/request/route.h"
#include "fakeapi/request/state.h"
#include <assert.h>

struct own_queue {
    struct fakeapi *api;
    VECTOR(struct request *) requests; /* from `next` on. The first waits, and the others for it. */
    size_t next;
    bool has_failed;
    struct error failure;
};

void fakeapi_warn(struct fakeapi *api, struct text object, const char *warning)
{
    if (!api->own_warnings)
        return;
    AUTO_FREE char *key = name_key_of(object);
    VECTOR_PUSH(
        api->own_warnings,
        string_format("%.*s %s: %s", TEXT_ARG(json_get_word(object, "kind")), key, warning));
}

/* It has been routed and decoded, or has its answer. */
static struct request *new_request(struct fakeapi *api, struct own_call call)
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
    if (call.applies)
        buffer_add(&path, "?fieldManager=kubetape-apply&force=true");
    struct request *request = request_new_internal(api, call.author, call.method, path.data);
    const char *type = !string_equal(call.method, "PATCH") ? "application/json"
                       : call.applies                      ? "application/apply-patch+yaml"
                       : resource->type ? "application/strategic-merge-patch+json"
                                        : "application/merge-patch+json";
    if (request_route(request))
        request_decode(request, type, call.body);
    return request;
}

/* Frees a request that has its answer, and returns whether that is a success. */
static bool conclude(struct request *request, struct error *error)
{
    AUTO_FREE char *message = json_get_string(buffer_text(&request->answer.document), "message");
    bool ok = true;
    if (request->answer.code >= 300)
        ok = fail(error, "%s", message);
    else if (request->unknown_fields.count)
        ok = fail(error, "%s has no field \"%s\"", request->resource->kind,
                  request->unknown_fields.items[0]);
    VECTOR_EACH (header, &request->warnings) {
        AUTO_FREE char *warning = json_get_string(text_of(strchr(*header, '"')), "");
        fakeapi_warn(request->api, buffer_text(&request->body), warning);
    }
    request_free(request);
    return ok;
}

static void drop_all(struct own_queue *queue)
{
    for (; queue->next < queue->requests.count; queue->next++)
        request_free(queue->requests.items[queue->next]);
    queue->next = queue->requests.count = 0;
}

/* Executes them in order until one waits. One that fails takes the rest with it. */
static void work_off(void *context)
{
    struct own_queue *queue = context;
    while (queue->next < queue->requests.count && !queue->has_failed) {
        struct request *request = queue->requests.items[queue->next];
        if (request->phase == PHASE_EXECUTE && !request->write && !request->conversions)
            request->arrived = queue->api->clock->now; /* its time starts with its turn */
        queue->api->execute(request);
        if (request->awaited)
            return;
        queue->next++;
        queue->has_failed = !conclude(request, &queue->failure);
    }
    drop_all(queue);
}

bool fakeapi_call(struct fakeapi *api, struct own_call call, struct error *error)
{
    struct request *request = new_request(api, call);
    struct own_queue *queue = call.author == AUTHOR_SCENARIO ? api->own_queue : NULL;
    if (!queue) {
        api->execute(request);
        return conclude(request, error);
    }
    request->skips_admission = false;
    request->go_on = work_off;
    request->go_on_context = queue;
    VECTOR_PUSH(&queue->requests, request);
    if (queue->requests.count == 1)
        work_off(queue);
    return own_queue_check(queue, error);
}

struct own_queue *own_queue_new(struct fakeapi *api)
{
    struct own_queue *queue = NEW(struct own_queue);
    queue->api = api;
    return queue;
}

void own_queue_free(struct own_queue *queue)
{
    if (!queue)
        return;
    assert(queue->api->own_queue != queue);
    drop_all(queue);
    free(queue->requests.items);
    free(queue);
}

void fakeapi_use_queue(struct fakeapi *api, struct own_queue *queue)
{
    api->own_queue = queue;
}

bool own_queue_is_busy(const struct own_queue *queue)
{
    return queue->requests.count;
}

bool own_queue_check(struct own_queue *queue, struct error *error)
{
    if (!queue->has_failed)
        return true;
    queue->has_failed = false;
    return fail(error, "%s", queue->failure.message);
}
