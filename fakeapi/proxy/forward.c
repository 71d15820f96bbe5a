#include "fakeapi/proxy/forward.h"

#include "common/kube/names.h"
#include "common/os/terminal.h"
#include "fakeapi/faults/faults.h"
#include "fakeapi/request/status.h"
#include "fakeapi/verbs/rest.h"

#include "fakeapi/faults/engine.h"
#include "fakeapi/faults/intercept.h"
#include "fakeapi/pipeline.h"
#include "fakeapi/proxy/discovery.h"
#include "fakeapi/proxy/feed.h"
#include "fakeapi/proxy/guard.h"
#include "fakeapi/proxy/listing.h"
#include "fakeapi/proxy/mirror.h"
#include "fakeapi/proxy/owner_lookup.h"
#include "fakeapi/proxy/transport.h"
#include "fakeapi/request/route.h"
#include "fakeapi/verbs/dispatch.h"
#include <inttypes.h>

/* Hands the request back to the server, with an answer. The relay may be gone afterwards. */
static void conclude(struct relay *relay)
{
    relay->step = NULL;
    pending_write_end(&relay->write);

    fakeapi_resume(relay->request);
}

/* Whatever we make of a request, the real server has the last word on it. */
static void understand(struct relay *relay)
{
    struct request *request = relay->request;
    const struct http_message *message = &request->stream->incoming;
    answer_reset(request, 0);
    relay->is_understood = request_route(request);
    if (!request->resource) {
        answer_reset(request, 0);
        return;
    }
    request->collection = store_collection(&request->api->store, request->resource->storage);
    request->view.resource = request->resource;
    relay->is_understood &= request_negotiate(request, http_header(message, "accept"));
    relay->is_understood &=
        request_decode(request, http_header(message, "content-type"), buffer_text(&message->body));
    answer_reset(request, 0);
}

/* "GROUP/VERSION" of a path under /apis that goes on past those; else absent. */
static struct text group_version_of(const struct request *request)
{
    struct text rest = text_of(request->path);
    if (!text_skip(&rest, "/apis/"))
        return NO_TEXT;
    struct text group = text_cut(&rest, '/'), version = text_cut(&rest, '/');
    return rest.size ? (struct text){group.data, group.size + 1 + version.size} : NO_TEXT;
}

static void on_discovered(void *context, const struct api_answer *answer)
{
    struct relay *relay = context;
    relay->lookup = NULL;
    if (!answer->problem)
        discovery_learn(relay->proxy, group_version_of(relay->request), answer->body);
    understand(relay);
    fakeapi_admit(relay->request);
}

static void on_abandoned(void *request, UNUSED const char *failure)
{
    request_free(request);
}

static void release(struct request *request)
{
    struct relay *relay = request->relay;
    /* A write whose client has left may yet take effect. */
    if (relay->write.mirrored && !relay->write.is_met && relay_is_judged(relay))
        relay->proxy->unjudged++;
    feed_free(relay->feed);
    relay_free(relay);
}

void relay_receive(struct request *request)
{
    struct relay *relay = relay_new(request);
    request->on_free = release;
    struct text api_version = group_version_of(request);
    /* Routing stops short of the collection at a resource or subresource that it does not know. */
    bool is_new = api_version.size && !request_route(request) && !request->collection &&
                  !request->lacks_namespace;
    selector_free(&request->labels);
    selector_free(&request->fields);
    if (!is_new) {
        understand(relay);
        fakeapi_admit(request);
        return;
    }
    AUTO_FREE char *path = string_format("/apis/%.*s", TEXT_ARG(api_version));
    relay->lookup = api_send(relay->proxy->client, "GET", path, NO_TEXT, on_discovered, relay);
    request->stream->owner = request;
    request->stream->on_close = on_abandoned;
}

/* Whether the store knows what the answer tells. */
static bool is_mirrored(const struct relay *relay, const struct mirrored *mirrored)
{
    const struct request *request = relay->request;
    if (relay->write.mirrored)
        return pending_write_is_settled(&relay->write);
    if (request->answer.code != 404 || request->verb != VERB_GET ||
        request->endpoint != request->resource || !relay->is_understood)
        return mirrored->position >= relay->newest;
    const struct object *stored = request_object(request);
    return !stored || stored->revision > relay->sent_revision ||
           map_get(&mirrored->overlay, text_of(stored->key));
}

static void await_mirror(struct relay *relay)
{
    struct request *request = relay->request;
    struct mirrored *mirrored = relay_mirrored(relay);
    if (!relay_await(relay, is_mirrored(relay, mirrored)))
        return;
    relay->proxy->unjudged += relay_is_judged(relay) && request->answer.code / 100 == 2 &&
                              !relay->write.is_met && !relay->write.was_going;
    listing_identify(relay);
    request->answer.is_list = listing_complete(relay);
    conclude(relay);
}

/* For the sake of the mirror. The client gets the bytes as they are. */
static void read_answer(struct relay *relay)
{
    struct request *request = relay->request;
    if (request->verb == VERB_LIST) {
        listing_read(relay, buffer_text(&relay->response.body));
        return;
    }
    struct decompressor *decompressor = decompressor_new(&relay->response);
    AUTO_BUFFER plain = {0};
    AUTO_BUFFER scratch = {0};
    struct text body = buffer_text(&relay->response.body);
    if (decompressor)
        body =
            decompressor_add(decompressor, body, &plain, INT32_MAX) ? buffer_text(&plain) : NO_TEXT;
    decompressor_free(decompressor);
    struct text json =
        wire_read(request, wire_format_of(&relay->response), body, DEPTH_METADATA, &scratch);
    bool is_object = request->verb != VERB_DELETE_COLLECTION &&
                     !text_in_list(json_get_word(json, "kind"), "Status,TokenRequest");
    AUTO_OBJECT *object = is_object ? wire_object(request, json, DEPTH_METADATA) : NULL;
    if (object && request->verb == VERB_GET)
        relay->newest = wire_version(object->metadata);
    if (relay->write.mirrored)
        pending_write_confirm(&relay->write, object);
}

static void report_failure(struct relay *relay)
{
    struct proxy *proxy = relay->proxy;
    const char *failure = relay->failure ? relay->failure : "the stream ended";
    if (!proxy->is_unreachable)
        terminal_tell("the cluster does not answer, so clients get 502: %s", failure);
    proxy->is_unreachable = true;
    proxy->upstream.failures++;
    proxy->unjudged += relay_is_judged(relay) && !text_starts(text_of(failure), "cannot connect");
    status_fail(relay->request, 502, "", "kubetape proxy got no answer from the cluster: %s",
                failure);
    conclude(relay);
}

static void await_answer(struct relay *relay)
{
    struct request *request = relay->request;
    const struct http_message *response = &relay->response;
    relay->is_large_list =
        (request->verb == VERB_LIST || request->verb == VERB_DELETE_COLLECTION) &&
        response->status == 200 && response->body.size > RELAY_UNSENT;
    bool is_stream = relay_is_opaque(request) || !request->resource || relay->is_large_list ||
                     (request->verb == VERB_WATCH && response->status == 200);
    if (!(is_stream ? response->has_head : response->is_complete)) {
        if (relay->has_ended)
            report_failure(relay);
        return;
    }
    if (relay->proxy->is_unreachable)
        terminal_tell("the cluster answers again");
    relay->proxy->is_unreachable = false;
    relay->is_answering = true;
    answer_reset(request, response->status);
    if (response->status >= 400 && !is_stream) /* for checks that ask why */
        buffer_append(&request->answer.document, buffer_text(&response->body));
    if (is_stream || !relay_mirrored(relay)) {
        conclude(relay);
        return;
    }
    if (response->status / 100 == 2)
        read_answer(relay);
    else
        pending_write_end(&relay->write);
    relay->step = await_mirror;
    await_mirror(relay);
}

/* A list, or a watch that starts with one, that any recent state can answer. */
static bool wants_listing(const struct request *request)
{
    const char *version = request_query(request, "resourceVersion");
    if (request->verb == VERB_LIST)
        return !*request_query(request, "continue") &&
               !string_equal(request_query(request, "resourceVersionMatch"), "Exact");
    return request->verb == VERB_WATCH && (*request_query(request, "sendInitialEvents")
                                               ? request_flag(request, "sendInitialEvents")
                                               : !*version || string_equal(version, "0"));
}

/* The real server can list neither the past nor the overlay. Returns whether the store has done so.
 */
static bool list_locally(struct relay *relay, struct mirrored *mirrored)
{
    struct request *request = relay->request;
    if (mirrored->state != MIRROR_CURRENT || !wants_listing(request))
        return false;
    int64_t revision = faults_list_revision(request);
    bool is_subject = request->author == AUTHOR_SUBJECT;
    if (revision == request->api->store.revision && !(is_subject && mirrored->overlay.count))
        return false;
    relay->version = mirrored_list(mirrored, request, revision);
    if (is_subject)
        mirrored->told = request->listing.revision;
    return true;
}

/* The watch's target, with no initial events, from the version of our own list on. */
static char *watch_target(const struct relay *relay)
{
    struct text query = text_of(relay->request->target), path = text_cut(&query, '?');
    struct buffer target = {0};
    buffer_printf(&target, "%.*s?resourceVersion=%" PRId64, TEXT_ARG(path), relay->version);
    TEXT_EACH (pair, query, '&') {
        struct text rest = pair;
        if (!text_in_list(text_cut(&rest, '='),
                          "resourceVersion,resourceVersionMatch,sendInitialEvents"))
            buffer_printf(&target, "&%.*s", TEXT_ARG(pair));
    }
    return buffer_take(&target);
}

static bool names_overlay_entry(const struct request *request, const struct mirrored *mirrored)
{
    AUTO_FREE char *key = name_key(request->namespace, request->name);
    return request->author == AUTHOR_SUBJECT && request->verb != VERB_WATCH &&
           map_get(&mirrored->overlay, text_of(key));
}

static void send_upstream(struct relay *relay)
{
    struct request *request = relay->request;
    struct mirrored *mirrored = relay_mirrored(relay);
    if (!relay_await(relay, mirrored && mirrored->state != MIRROR_LOADING))
        return;
    if (!guard_allows(relay)) {
        conclude(relay);
        return;
    }
    bool is_plain = mirrored && relay->is_understood && !relay_is_opaque(request);
    if (is_plain && names_overlay_entry(request, mirrored)) {
        fakeapi_execute(request);
        conclude(relay);
        return;
    }
    if (relay->owner_lookup == LOOKUP_NOT_BEGUN && relay->proxy->options.is_for_collector &&
        relay_is_judged(relay) && request->verb == VERB_DELETE) {
        owner_lookup_start(relay, send_upstream);
        return;
    }
    relay->lists_locally = is_plain && list_locally(relay, mirrored);
    if (relay->lists_locally && request->verb == VERB_LIST) {
        answer_reset(request, 200);
        request->answer.is_list = true;
        json_write(&request->answer.document, "{'resourceVersion':'%lld'}",
                   (long long)relay->version);
        conclude(relay);
        return;
    }
    if (mirrored && mirrored->state == MIRROR_CURRENT && request_is_write(request) &&
        !relay_is_opaque(request) && request->verb != VERB_DELETE_COLLECTION &&
        !request_is_dry_run(request) && relay->owner_lookup != LOOKUP_FAILED)
        pending_write_begin(&relay->write, mirrored, request);
    AUTO_FREE char *target = relay->lists_locally ? watch_target(relay) : NULL;
    relay->sent_revision = request->api->store.revision;
    relay->step = await_answer;
    relay_send(relay, target ? target : request->target);
}

/* Whether anything needs the request's collection in the store. */
static bool wants_mirror(const struct proxy *proxy, const struct request *request)
{
    if (mirror_find(proxy->mirror, request->collection))
        return true;
    bool is_reading = request->verb == VERB_LIST || request->verb == VERB_WATCH;
    if (!resource_allows(request->resource, "watch") ||
        !(is_reading || (request_is_write(request) && !request->is_housekeeping)))
        return false;
    VECTOR_EACH (fault, &proxy->api->faults->all)
        if (!(*fault)->is_removed && fault_reads_store(*fault) &&
            fault_matches_watch(*fault, request))
            return true;
    return proxy->options.mirrors_all;
}

void relay_forward(struct request *request)
{
    struct relay *relay = request->relay;
    if (request_binds(request) && request->endpoint == request->resource) {
        AUTO_FREE char *name = json_get_string(buffer_text(&request->body), "metadata.name");
        request_aim_at_pod(request, name);
    }
    if (request->resource && wants_mirror(relay->proxy, request))
        mirror_follow(relay->proxy->mirror, request->resource);
    relay->step = send_upstream;
    timer_after(request->api->clock, &relay->wake, 0);
}

bool relay_respond(struct request *request)
{
    struct relay *relay = request->relay;
    if (!relay || !relay->is_answering || request->spoiled_by)
        return false;
    if (request->answer.is_list)
        FAKEAPI_NOTIFY(request->api, on_listed, request);
    if (request->verb == VERB_WATCH && request->answer.code == 200 &&
        wire_format_of(&relay->response) != FORMAT_UNKNOWN)
        feed_start(relay);
    else if (request->verb == VERB_LIST && relay->is_large_list && relay_mirrored(relay))
        listing_pass_on(relay);
    else
        relay_pass_through(relay, relay_pass_down);
    return true;
}
