#include "fakeapi/pipeline.h"

#include "fakeapi/auth/authenticate.h"
#include "fakeapi/auth/authorize.h"
#include "fakeapi/faults/engine.h"
#include "fakeapi/faults/intercept.h"
#include "fakeapi/request/loss.h"
#include "fakeapi/request/state.h"
#include "fakeapi/request/upstream.h"
#include "fakeapi/verbs/dispatch.h"
#include "fakeapi/watch/watch.h"
#include <assert.h>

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
    loss_choose_encoding(request);
    if (request->verb == VERB_WATCH && request->answer.code == 200) {
        watch_start(request);
        return;
    }
    loss_note_sent(request, request->answer.object);
    if (request->answer.is_list) {
        VECTOR_EACH (object, &request->listing.objects)
            loss_note_sent(request, *object);
        FAKEAPI_NOTIFY(api, on_listed, request);
    }
    request_respond(request);
}

/* Returns false if the request waits: for a fault, a webhook or the upstream. */
static bool execute(struct request *request)
{
    struct fakeapi *api = request->api;
    if (request->phase == PHASE_FAULT_BEFORE) {
        if (faults_detain(request))
            return false;
        /* An object that a fault has answered with may yet need converting. */
        bool is_final = request->answer.code && (api->upstream || !request->answer.object);
        if (is_final || request->answer.resets_stream)
            return true;
        request_enter(request, PHASE_EXECUTE);
        if (api->upstream) {
            request->skips_admission = true;
            api->upstream->forward(request);
            return false;
        }
    }
    if (!api->upstream)
        fakeapi_execute(request);
    return !request->awaited;
}

void fakeapi_resume(struct request *request)
{
    if (request->phase != PHASE_FAULT_AFTER) {
        if (!execute(request))
            return;
        request_enter(request, PHASE_FAULT_AFTER);
    }
    if (!faults_detain(request))
        respond(request);
}

static void go_on(void *request)
{
    fakeapi_resume(request);
}

static bool is_housekeeping(const struct request *request)
{
    if (!request->resource || request->verb == VERB_LIST || request->verb == VERB_WATCH)
        return false;
    struct text storage = text_of(request->resource->storage);
    if (!text_in_list(storage, "endpoints,configmaps"))
        return text_in_list(storage, ROUTINE_RESOURCES);
    const struct object *stored = request_object(request);
    return text_contains(stored ? stored->metadata : buffer_text(&request->body),
                         LEADER_ANNOTATION);
}

void fakeapi_admit(struct request *request)
{
    assert(request->user);
    request_enter(request, PHASE_AUTHORIZE);
    /* Behind a proxy, that is the cluster's business. */
    if (!request->api->upstream && auth_impersonate(request))
        auth_authorize(request);
    request_enter(request, PHASE_FAULT_BEFORE);
    request->id = ++request->api->request_count;
    request->agent = http_header(&request->stream->incoming, "user-agent");
    request->is_housekeeping = is_housekeeping(request);
    request->go_on = go_on;
    request->go_on_context = request;
    request->stream->owner = request;
    request->stream->on_close = on_abandoned;
    FAKEAPI_NOTIFY(request->api, on_request, request);
    fakeapi_resume(request);
}
