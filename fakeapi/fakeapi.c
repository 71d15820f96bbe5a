#include "fakeapi/fakeapi.h"

#include "common/base/random.h"
#include "fakeapi/auth/authenticate.h"
#include "fakeapi/auth/state.h"
#include "fakeapi/faults/faults.h"
#include "fakeapi/request/status.h"
#include "fakeapi/request/upstream.h"
#include "fakeapi/watch/watch.h"

#include "fakeapi/admission/programs.h"
#include "fakeapi/faults/intercept.h"
#include "fakeapi/pipeline.h"
#include "fakeapi/request/recorded.h"
#include "fakeapi/request/route.h"
#include "fakeapi/request/state.h"
#include "fakeapi/verbs/dispatch.h"
#include "fakeapi/webhooks/registry.h"
#include <assert.h>

static void on_change(void *context, const struct change *change)
{
    struct fakeapi *api = context;
    const struct object *object = change->object;
    recorded_note_change(api, change);
    webhooks_note_change(api->webhooks, change);
    programs_note_change(api->programs, change);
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
                            .auth = auth_new(),
                            .admission = options.admission,
                            .list_revision = faults_list_revision,
                            .fault_hooks = &faults_request_hooks,
                            .webhooks = webhooks_new(options.seed),
                            .programs = programs_new(),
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
    api->faults = faults_new(api);
    return api;
}

void fakeapi_free(struct fakeapi *api)
{
    if (!api)
        return;
    assert(TAILQ_EMPTY(&api->watches));
    faults_free(api->faults);
    webhooks_free(api->webhooks);
    programs_free(api->programs);
    map_clear(&api->recorded, NULL);
    auth_free(api->auth);
    store_free(&api->store);
    map_clear(&api->services.claims, free);
    lookup_free(&api->nodes.pods);
    catalog_free(&api->catalog);
    string_list_free(&api->told_losses);
    string_list_free(&api->lost_fields);
    free(api->companion_tokens.items);
    free(api->observations.items);
    free(api->address);
    free(api);
}

bool fakeapi_may_steer(struct request *request)
{
    return auth_authenticate(request) && (fakeapi_is_own_token(request->api, request->own_token) ||
                                          user_is_in(request->user, MASTERS));
}

static bool authenticate(struct request *request)
{
    struct fakeapi *api = request->api;
    const struct http_message *message = &request->stream->incoming;
    if (!auth_authenticate(request))
        return false;
    enum author holder = fakeapi_author_of(api, request->own_token);
    bool is_subject = holder == AUTHOR_SUBJECT;
    api->has_seen_subject_token |= is_subject;
    if (api->subject_agent)
        is_subject = strstr(http_header(message, "user-agent"), api->subject_agent);
    else
        is_subject |= !api->has_seen_subject_token;
    request->author = is_subject ? AUTHOR_SUBJECT : AUTHOR_CLIENT;
    if (holder == AUTHOR_COMPANION)
        request->author = holder;
    request->is_presumed_subject =
        request->author == AUTHOR_SUBJECT && holder != AUTHOR_SUBJECT && !api->subject_agent;
    return true;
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

struct clock *fakeapi_clock(const struct fakeapi *api)
{
    return api->clock;
}

struct catalog *fakeapi_catalog(struct fakeapi *api)
{
    return &api->catalog;
}

struct store *fakeapi_store(struct fakeapi *api)
{
    return &api->store;
}

struct faults *fakeapi_faults(const struct fakeapi *api)
{
    return api->faults;
}

uint64_t fakeapi_seed(const struct fakeapi *api)
{
    return api->seed;
}

struct fakeapi_counts fakeapi_counts(const struct fakeapi *api)
{
    return (struct fakeapi_counts){.requests = api->request_count,
                                   .events = api->event_count,
                                   .upstream_failures =
                                       api->upstream ? api->upstream->failures : 0};
}

const char *fakeapi_token(const struct fakeapi *api, enum author author)
{
    assert(author == AUTHOR_SUBJECT || author == AUTHOR_CLIENT);
    return author == AUTHOR_SUBJECT ? api->subject_token.text : api->token.text;
}

struct short_string fakeapi_add_companion(struct fakeapi *api)
{
    struct short_string token = random_token();
    VECTOR_PUSH(&api->companion_tokens, token);
    return token;
}

void fakeapi_expect_subject(struct fakeapi *api, const char *agent, bool needs_own_token)
{
    api->subject_agent = agent;
    api->has_seen_subject_token = needs_own_token;
}

void fakeapi_set_address(struct fakeapi *api, const char *address)
{
    string_replace(&api->address, string_copy(address));
}

void fakeapi_gather_warnings(struct fakeapi *api, string_list *warnings)
{
    api->own_warnings = warnings;
}

bool fakeapi_is_proxy(const struct fakeapi *api)
{
    return api->upstream;
}

bool fakeapi_is_out_of_sight(const struct fakeapi *api)
{
    return api->upstream && api->upstream->is_out_of_sight;
}

bool fakeapi_can_poke(const struct fakeapi *api)
{
    return !api->upstream || api->upstream->poke;
}

void fakeapi_poke(struct fakeapi *api, const char *node, struct text patch)
{
    assert(api->upstream && api->upstream->poke);
    api->upstream->poke(api->upstream, node, patch);
}

bool fakeapi_prepare_fault(struct fakeapi *api, const struct fault *fault)
{
    return !api->upstream || api->upstream->prepare(api->upstream, fault);
}

const string_list *fakeapi_lost_fields(const struct fakeapi *api)
{
    return &api->lost_fields;
}
