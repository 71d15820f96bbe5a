#include "fakeapi/fakeapi.h"

#include "common/base/random.h"
#include "fakeapi/faults/faults.h"
#include "fakeapi/request/status.h"
#include "fakeapi/request/upstream.h"
#include "fakeapi/watch/watch.h"

#include "fakeapi/faults/intercept.h"
#include "fakeapi/request/route.h"
#include "fakeapi/verbs/dispatch.h"
#include <assert.h>

static void on_change(void *context, const struct change *change)
{
    struct fakeapi *api = context;
    const struct object *object = change->object;
    if (string_equal(object->collection->name, DEFINITIONS)) {
        catalog_define(&api->catalog, object->json, change->type != CHANGE_DELETED);
        watches_end_unserved(store_collection(&api->store, object->name));
    }
    assert(!api->serving || api->upstream || api->serving->phase == PHASE_COMMIT);
    FAKEAPI_NOTIFY(api, on_change, change, api->serving);
    watches_offer(change);
}

struct fakeapi *fakeapi_new(struct clock *clock, struct fakeapi_options options)
{
    struct fakeapi *api = NEW(struct fakeapi);
    *api = (struct fakeapi){.clock = clock,
                            .list_revision = faults_list_revision,
                            .delivery_hooks = &faults_delivery_hooks,
                            .execute = fakeapi_execute,
                            .seed = options.seed,
                            .random = options.seed,
                            .token = random_token(),
                            .subject_token = random_token()};
    if (options.minor != ANY_RELEASE)
        catalog_load(&api->catalog, options.minor);
    else
        catalog_load_like(&api->catalog, options.usual_minor);
    store_init(&api->store, clock, options.history);
    api->store.on_change = on_change;
    api->store.on_loss = watches_notice_loss;
    api->store.context = api;
    TAILQ_INIT(&api->watches);
    api->faults = faults_new(api, fakeapi_resume);
    return api;
}

void fakeapi_free(struct fakeapi *api)
{
    if (!api)
        return;
    assert(TAILQ_EMPTY(&api->watches));
    faults_free(api->faults);
    store_free(&api->store);
    catalog_free(&api->catalog);
    free(api->observations.items);
    free(api->address);
    free(api);
}

/* Absent if the message has none. */
static struct text bearer_token(const struct http_message *message)
{
    struct text given = text_of(http_header(message, "authorization"));
    return text_skip(&given, "Bearer ") || text_skip(&given, "bearer ") ? given : NO_TEXT;
}

bool fakeapi_accepts(const struct fakeapi *api, const struct http_message *message)
{
    return fakeapi_user_of(api, bearer_token(message));
}

static bool authenticate(struct request *request)
{
    struct fakeapi *api = request->api;
    const struct http_message *message = &request->stream->incoming;
    struct text token = bearer_token(message);
    bool is_subject = fakeapi_is_subject_token(api, token);
    api->has_seen_subject_token |= is_subject;
    if (api->subject_agent)
        is_subject = strstr(http_header(message, "user-agent"), api->subject_agent);
    else
        is_subject |= !api->has_seen_subject_token;
    request->author = is_subject ? AUTHOR_SUBJECT : AUTHOR_CLIENT;
    request->user = fakeapi_user_of(api, token);
    return request->user;
}

static void on_abandoned(void *owner, UNUSED const char *failure)
{
    struct request *request = owner;
    request->answer.code = 0;
    FAKEAPI_NOTIFY(request->api, on_answer, request);
    faults_forget_request(request);
    request_free(request);
}

static void respond(struct request *request)
{
    struct fakeapi *api = request->api;
    if (request->answer.resets_stream) {
        http_abort(request->stream);
        on_abandoned(request, NULL);
        return;
    }
    FAKEAPI_NOTIFY(api, on_answer, request);
    if (api->upstream && api->upstream->respond(request))
        return;
    if (request->verb == VERB_WATCH && request->answer.code == 200) {
        watch_start(request);
        return;
    }
    if (request->answer.is_list)
        FAKEAPI_NOTIFY(api, on_listed, request);
    request_respond(request);
}

/* Returns false if the request waits: for a fault, or for the upstream. */
static bool execute(struct request *request)
{
    struct fakeapi *api = request->api;
    if (faults_detain(api->faults, request))
        return false;
    if (request->answer.code || request->answer.resets_stream)
        return true;
    request_enter(request, PHASE_EXECUTE);
    if (api->upstream) {
        api->upstream->forward(request);
        return false;
    }
    fakeapi_execute(request);
    return true;
}

void fakeapi_resume(struct request *request)
{
    if (request->phase == PHASE_FAULT_BEFORE && !execute(request))
        return;
    if (request->phase != PHASE_FAULT_AFTER)
        request_enter(request, PHASE_FAULT_AFTER);
    if (!faults_detain(request->api->faults, request))
        respond(request);
}

static bool is_housekeeping(const struct request *request)
{
    if (!request->resource || request->verb == VERB_LIST || request->verb == VERB_WATCH)
        return false;
    struct text storage = text_of(request->resource->storage);
    if (!text_in_list(storage, "endpoints,configmaps"))
        return text_in_list(storage, "events,leases.coordination.k8s.io");
    const struct object *stored = request_object(request);
    return text_contains(stored ? stored->metadata : buffer_text(&request->body),
                         LEADER_ANNOTATION);
}

void fakeapi_admit(struct request *request)
{
    assert(request->user);
    request_enter(request, PHASE_FAULT_BEFORE);
    request->id = ++request->api->request_count;
    request->agent = http_header(&request->stream->incoming, "user-agent");
    request->is_housekeeping = is_housekeeping(request);
    request->stream->owner = request;
    request->stream->on_close = on_abandoned;
    FAKEAPI_NOTIFY(request->api, on_request, request);
    fakeapi_resume(request);
}

void fakeapi_serve(void *context, struct http_stream *stream)
{
    struct fakeapi *api = context;
    const struct http_message *message = &stream->incoming;
    struct request *request = request_new(api, message->method, message->target);
    request->stream = stream;
    if (!authenticate(request)) {
        status_fail(request, 401, "Unauthorized", "Unauthorized");
        request_respond(request);
        return;
    }
    request_enter(request, PHASE_ROUTE);
    if (api->upstream) {
        api->upstream->receive(request);
        return;
    }
    if (request_route(request) && request_negotiate(request, http_header(message, "accept"))) {
        if (message->is_oversize)
            status_too_large(request);
        else
            request_decode(request, http_header(message, "content-type"),
                           buffer_text(&message->body));
    }
    fakeapi_admit(request);
}
