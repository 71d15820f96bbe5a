#include "fakeapi/fakeapi.h"

#include "common/base/random.h"
#include "fakeapi/faults/faults.h"
#include "fakeapi/request/status.h"
#include "fakeapi/request/upstream.h"
#include "fakeapi/watch/watch.h"

#include <openssl/crypto.h>

static void on_change(void *context, const struct change *change)
{
    struct fakeapi *api = context;
    const struct object *object = change->object;
    if (string_equal(object->collection->name, DEFINITIONS)) {
        catalog_define(&api->catalog, object->json, change->type != CHANGE_DELETED);
        watches_end_unserved(store_collection(&api->store, object->name));
    }
    FAKEAPI_NOTIFY(api, on_change, change, api->serving);
    watches_offer(change);
}

struct fakeapi *fakeapi_new(struct clock *clock, struct fakeapi_options options)
{
    struct fakeapi *api = NEW(struct fakeapi);
    *api = (struct fakeapi){.clock = clock,
                            .list_revision = faults_list_revision,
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
    api->faults = faults_new(api);
    return api;
}

void fakeapi_free(struct fakeapi *api)
{
    if (!api)
        return;
    faults_free(api->faults);
    store_free(&api->store);
    catalog_free(&api->catalog);
    free(api->observations.items);
    free(api->address);
    free(api);
}

static bool carries(const struct http_message *message, const struct short_string *token)
{
    struct text given = text_of(http_header(message, "authorization"));
    return (text_skip(&given, "Bearer ") || text_skip(&given, "bearer ")) &&
           given.size == strlen(token->text) && !CRYPTO_memcmp(given.data, token->text, given.size);
}

bool fakeapi_accepts(const struct fakeapi *api, const struct http_message *message)
{
    return carries(message, &api->subject_token) || carries(message, &api->token);
}

static bool authenticate(struct request *request)
{
    struct fakeapi *api = request->api;
    const struct http_message *message = &request->stream->incoming;
    bool is_subject = carries(message, &api->subject_token);
    api->has_seen_subject_token |= is_subject;
    if (api->subject_agent)
        is_subject = strstr(http_header(message, "user-agent"), api->subject_agent);
    else
        is_subject |= !api->has_seen_subject_token;
    request->author = is_subject ? AUTHOR_SUBJECT : AUTHOR_CLIENT;
    return fakeapi_accepts(api, message);
}

static void on_abandoned(void *owner, UNUSED const char *failure)
{
    struct request *request = owner;
    request->answer.code = 0;
    FAKEAPI_NOTIFY(request->api, on_answer, request);
    faults_forget_request(request);
    request_free(request);
}

void fakeapi_resume(struct request *request)
{
    struct fakeapi *api = request->api;
    if (!request->is_executed) {
        if (faults_detain(api->faults, request))
            return;
        bool is_wanted = !request->answer.code && !request->is_reset;
        if (is_wanted && api->upstream) {
            api->upstream->forward(request);
            return;
        }
        if (is_wanted)
            fakeapi_execute(request);
        request->is_executed = true;
    }
    if (faults_detain(api->faults, request))
        return;
    if (request->is_reset) {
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
