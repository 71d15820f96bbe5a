#include "fakeapi/watch/watch.h"

#include "common/base/random.h"
#include "common/net/websocket.h"
#include "fakeapi/request/loss.h"
#include "fakeapi/request/state.h"
#include "fakeapi/request/status.h"

#include "fakeapi/request/route.h"
#include "fakeapi/webhooks/conversion.h"
#include "fakeapi/webhooks/registry.h"
#include <assert.h>
#include <inttypes.h>

#define BOOKMARK_PERIOD MINUTE
#define SHUFFLE_PATIENCE (250 * MILLISECOND)

static struct clock *clock_of(const struct watch *watch)
{
    return watch->request->api->clock;
}

static struct buffer *body_of(const struct watch *watch)
{
    return &watch->request->stream->outgoing.body;
}

static bool is_websocket(const struct watch *watch)
{
    return watch->request->stream->outgoing.status == 101;
}

/* Follows each event that is added to the body, at `start`. Over a WebSocket an event is one
 * message, which has a length of its own. */
static void end_event(struct watch *watch, size_t start)
{
    enum { PROTOBUF_LENGTH_SIZE = 4 };
    if (!is_websocket(watch))
        return;
    bool is_protobuf = watch->request->view.is_protobuf;
    if (is_protobuf)
        buffer_splice(body_of(watch), start, PROTOBUF_LENGTH_SIZE, TEXT(""));
    websocket_wrap(body_of(watch), start, !is_protobuf);
}

static void send_object(struct watch *watch, const char *type, struct object *object)
{
    loss_note_sent(watch->request, object);
    size_t start = body_of(watch)->size;
    render_event(&watch->request->view, type, object, body_of(watch));
    end_event(watch, start);
}

void watch_send_frame(struct watch *watch, struct text frame)
{
    size_t start = body_of(watch)->size;
    buffer_append(body_of(watch), frame);
    end_event(watch, start);
}

static void event_free(struct watch_event event)
{
    object_release(event.object);
    free((char *)event.frame.data);
}

static void set_blocked(struct watch *watch, bool is_blocked)
{
    if (is_blocked && !watch->is_blocked)
        LIST_INSERT_HEAD(&watch->request->collection->blocked, watch, of_blocked);
    else if (!is_blocked && watch->is_blocked)
        LIST_REMOVE(watch, of_blocked);
    watch->is_blocked = is_blocked;
}

static void watch_free(struct watch *watch)
{
    struct timer *timers[] = {&watch->wake, &watch->bookmark, &watch->timeout, &watch->unshuffle};
    ARRAY_EACH (timer, timers)
        timer_stop(clock_of(watch), *timer);
    set_blocked(watch, false);
    watch_index_remove(&watch->index_entry);
    LIST_REMOVE(watch, of_collection);
    TAILQ_REMOVE(&watch->request->api->watches, watch, of_server);
    VECTOR_EACH (event, &watch->shuffled)
        event_free(*event);
    free(watch->shuffled.items);
    delivery_free(&watch->delivery);
    request_free(watch->request);
    free(watch);
}

void watch_finish(struct watch *watch)
{
    if (is_websocket(watch))
        websocket_close(body_of(watch));
    http_disown(watch->request->stream);
    http_finish(watch->request->stream);
    watch_free(watch);
}

void watch_cut(struct watch *watch)
{
    FAKEAPI_NOTIFY(watch->request->api, on_watch_broken, watch->request, 0);
    http_abort(watch->request->stream);
    watch_free(watch);
}

/* Ends it with an event of the type ERROR, and frees it. */
static void watch_fail(struct watch *watch, struct text status)
{
    size_t start = body_of(watch)->size;
    render_error_event(&watch->request->view, status, body_of(watch));
    end_event(watch, start);
    FAKEAPI_NOTIFY(watch->request->api, on_watch_broken, watch->request,
                   (int)json_get_integer(status, "code", 0));
    watch_finish(watch);
}

void watch_expire(struct watch *watch)
{
    const struct request *request = watch->request;
    int64_t oldest = MAX(request->collection->compacted, watch->cursor + 1);
    AUTO_FREE char *message =
        string_format("too old resource version: %" PRId64 " (%" PRId64 ")", watch->cursor, oldest);
    AUTO_BUFFER status = {0};
    status_write(&status, 410, "Expired", message, NO_TEXT);
    watch_fail(watch, buffer_text(&status));
}

static void send_bookmark(struct watch *watch, bool ends_listing)
{
    const struct request *request = watch->request;
    if (!request_flag(request, "allowWatchBookmarks") || watch->shuffled.count)
        return;
    int64_t newest = MAX(request->api->store.revision, watch->cursor);
    int64_t revision = watch->next || ends_listing ? watch->cursor : newest;
    assert(!watch->next || revision < watch->next_revision);
    AUTO_BUFFER json = {0};
    json_write(&json, "{'kind':%s,'apiVersion':%s,'metadata':{}}", request->resource->kind,
               request->resource->api_version);
    if (ends_listing)
        json_edit(&json, "metadata.annotations", TEXT("{\"k8s.io/initial-events-end\":\"true\"}"));
    AUTO_OBJECT *bookmark = object_new(request->collection, buffer_text(&json), revision, false);
    send_object(watch, "BOOKMARK", bookmark);
}

static void send_event(struct watch *watch, struct watch_event event)
{
    struct request *request = watch->request;
    if (event.frame.data)
        watch_send_frame(watch, event.frame);
    else
        send_object(watch, change_type_name(event.type), event.object);
    watch->sent++;
    request->api->event_count++;
    if (event.object)
        FAKEAPI_NOTIFY(request->api, on_shown, request, event.type, event.object);
}

void watch_unshuffle(void *context)
{
    struct watch *watch = context;
    uint64_t state = random_mix(watch->request->api->seed, watch->event_count);
    timer_stop(clock_of(watch), &watch->unshuffle);
    while (watch->shuffled.count) {
        size_t index = random_next(&state) % watch->shuffled.count;
        struct watch_event event = watch->shuffled.items[index];
        VECTOR_REMOVE(&watch->shuffled, index);
        send_event(watch, event);
        event_free(event);
    }
    http_flush(watch->request->stream);
}

static struct watch_event event_copy(struct watch_event event)
{
    object_retain(event.object);
    if (event.frame.data)
        event.frame.data = text_copy(event.frame);
    return event;
}

static void deliver(struct watch *watch, struct watch_event event)
{
    const struct delivery *delivery = &watch->delivery;
    if (!delivery->shuffle_window && watch->shuffled.count)
        watch_unshuffle(watch);
    for (int copy = 0; copy < delivery->copies; copy++) {
        if (!delivery->shuffle_window)
            send_event(watch, event);
        else
            VECTOR_PUSH(&watch->shuffled, event_copy(event));
    }
    if (watch->shuffled.count && watch->shuffled.count >= delivery->shuffle_window)
        watch_unshuffle(watch);
    else if (watch->shuffled.count && !timer_is_set(&watch->unshuffle))
        timer_after(clock_of(watch), &watch->unshuffle, SHUFFLE_PATIENCE);
}

bool watch_pass(struct watch *watch, const struct change *change, struct watch_event event)
{
    const struct delivery_hooks *hooks = watch->request->api->delivery_hooks;
    if (!watch->has_delivery) {
        watch->delivery = hooks->plan(watch->request, change, watch->event_count);
        watch->event_count++;
    }
    watch->has_delivery = watch->is_waiting = true;
    set_blocked(watch, true);
    if (watch->delivery.due > clock_of(watch)->now) {
        timer_at(clock_of(watch), &watch->wake, watch->delivery.due);
        return false;
    }
    timer_stop(clock_of(watch), &watch->wake);
    if (!hooks->release(&watch->delivery))
        return false;
    deliver(watch, event);
    delivery_free(&watch->delivery);
    watch->has_delivery = watch->is_waiting = false;
    set_blocked(watch, false);
    return true;
}

bool watch_event_for(const struct request *request, const struct change *change,
                     struct watch_event *event)
{
    bool was_in = change->previous && request_selects(request, change->previous);
    bool is_in = change->type != CHANGE_DELETED && request_selects(request, change->object);
    if (!was_in && !is_in)
        return false;
    *event = (struct watch_event){.type = !is_in   ? CHANGE_DELETED
                                          : was_in ? CHANGE_MODIFIED
                                                   : CHANGE_ADDED};
    /* One that leaves the selection is shown as it last was inside it. */
    event->object = is_in || change->type == CHANGE_DELETED
                        ? object_retain(change->object)
                        : object_restamp(change->previous, change->object);
    return true;
}

/* Makes `event` anew, of the next change's objects in the watch's version. Its object is NULL if
 * they show that the change is not for this watch after all. It may wait. */
static bool convert_event(struct watch *watch, struct watch_event *event)
{
    struct request *request = watch->request;
    struct change change = *watch->next;
    bool needs_previous = request->fields.count || event->object != change.object;
    struct object *objects[] = {object_retain(change.object),
                                needs_previous ? object_retain(change.previous) : NULL};
    object_assign(&event->object, NULL);
    bool is_ready = conversion_of_objects(request, objects, COUNT(objects));
    change.object = objects[0];
    change.previous = needs_previous ? objects[1] : change.previous;
    if (is_ready)
        watch_event_for(request, &change, event);
    ARRAY_EACH (object, objects)
        object_release(*object);
    return is_ready;
}

/* Makes `*change` the sum of its object's changes in the merged stretch, if it is the last of them.
 * Gives false if a later one is. */
static bool merge_earlier(const struct fakeapi *api, const struct change *stored,
                          struct change *change)
{
    int64_t revision = stored->object->revision;
    if (revision <= api->merged.after || revision > api->merged.until)
        return true;
    const struct change *later = TAILQ_NEXT(stored, in_entry);
    if (stored->type != CHANGE_DELETED && later && later->object->revision <= api->merged.until)
        return false;
    struct object *before = store_entry_at(stored->entry, api->merged.after);
    change->previous = before && text_equal(before->uid, stored->object->uid) ? before : NULL;
    return true;
}

/* Sends the next change if it is for this watch. Returns false if it has to wait: for a fault, a
 * webhook, or the client's next watch; or if the request has a failure for its answer. */
static bool handle_next(struct watch *watch)
{
    struct request *request = watch->request;
    assert(watch->next_revision > request->collection->compacted);
    assert(watch->next->object->revision == watch->next_revision);
    struct watch_event event;
    struct change change = *watch->next;
    if (!merge_earlier(request->api, watch->next, &change) ||
        !watch_event_for(request, &change, &event))
        return true;
    if (request->is_converted && !convert_event(watch, &event))
        return false;
    bool must_end = loss_needs_new_watch(request, event.object);
    if (must_end)
        timer_after(clock_of(watch), &watch->timeout, 0);
    bool has_passed = !event.object || (!must_end && watch_pass(watch, watch->next, event));
    object_release(event.object);
    if (has_passed && request->is_converted)
        conversion_forget(request);
    return has_passed;
}

static void aim(struct watch *watch, const struct change *next)
{
    assert(!next || next->object->collection == watch->request->collection);
    assert(!next || next->object->revision > watch->cursor);
    watch->next = next;
    watch->next_revision = next ? next->object->revision : 0;
    watch->next_bytes = next ? next->bytes_before : 0;
}

void watch_continue_listing(struct watch *watch)
{
    assert(watch->is_listing);
    struct request *request = watch->request;
    object_list *objects = &request->listing.objects;
    while (watch->initial_sent < objects->count && body_of(watch)->size < WATCH_UNSENT)
        send_object(watch, "ADDED", objects->items[watch->initial_sent++]);
    if (watch->initial_sent < objects->count)
        return;
    if (request_lists(request))
        send_bookmark(watch, true);
    FAKEAPI_NOTIFY(request->api, on_listed, request);
    object_list_free(objects);
    watch->is_listing = false;
}

static void pump(void *context)
{
    struct watch *watch = context;
    size_t unsent = body_of(watch)->size;
    if (watch->is_listing)
        watch_continue_listing(watch);
    watch->is_waiting = false;
    while (!watch->is_listing && watch->next && body_of(watch)->size < WATCH_UNSENT) {
        if (watch->next_revision <= watch->request->collection->compacted) {
            watch_expire(watch);
            return;
        }
        if (!handle_next(watch))
            break;
        watch->cursor = watch->next_revision;
        aim(watch, TAILQ_NEXT(watch->next, in_collection));
    }
    if (watch->request->answer.is_status) {
        watch_fail(watch, buffer_text(&watch->request->answer.document));
        return;
    }
    if (body_of(watch)->size > unsent) {
        watch->progressed = clock_of(watch)->now;
        http_flush(watch->request->stream);
    }
}

static void on_bookmark_due(void *context)
{
    struct watch *watch = context;
    if (!watch->is_listing && !body_of(watch)->size)
        send_bookmark(watch, false);
    http_flush(watch->request->stream);
    timer_after(clock_of(watch), &watch->bookmark, BOOKMARK_PERIOD);
}

static void on_timeout(void *context)
{
    struct watch *watch = context;
    watch_unshuffle(watch);
    if (!watch->is_listing)
        send_bookmark(watch, false);
    watch_finish(watch);
}

static void on_close(void *watch, UNUSED const char *failure)
{
    watch_free(watch);
}

static void on_websocket_input(void *context)
{
    struct watch *watch = context;
    if (websocket_receive(watch->request->stream, &watch->input_to_skip))
        http_flush(watch->request->stream);
    else
        watch_finish(watch);
}

struct watch *watch_open(struct request *request, const struct watch_feed *feed)
{
    struct fakeapi *api = request->api;
    request_enter(request, PHASE_RESPOND);
    struct watch *watch = NEW(struct watch);
    *watch = (struct watch){
        .request = request,
        .feed = feed,
        .progressed = api->clock->now,
        .wake = {.fire = feed->pump, .context = watch},
        .bookmark = {.fire = on_bookmark_due, .context = watch},
        .timeout = {.fire = on_timeout, .context = watch},
        .unshuffle = {.fire = watch_unshuffle, .context = watch},
    };
    LIST_INSERT_HEAD(&request->collection->watches, watch, of_collection);
    TAILQ_INSERT_TAIL(&api->watches, watch, of_server);
    struct http_stream *stream = request->stream;
    stream->owner = watch;
    stream->on_drain = feed->pump;
    request->go_on = feed->pump;
    request->go_on_context = watch;
    stream->on_close = on_close;
    if (is_websocket(watch))
        stream->on_input = on_websocket_input;
    http_flush(stream);
    enum watch_opening opening = api->delivery_hooks->open(request);
    if (opening == WATCH_OPENS)
        return watch;
    if (opening == WATCH_IS_CUT)
        watch_cut(watch);
    else
        watch_expire(watch);
    return NULL;
}

static struct watch_lag lag_in_store(const struct watch *watch)
{
    const struct request *request = watch->request;
    struct watch_lag lag = {0};
    if (!watch->next)
        return lag;
    const struct change *change = watch->next_revision > request->collection->compacted
                                      ? watch->next
                                      : TAILQ_FIRST(&request->collection->changes);
    for (; change; change = TAILQ_NEXT(change, in_collection))
        if ((request_selects(request, change->object) ||
             (change->previous && request_selects(request, change->previous))) &&
            !lag.events++)
            lag.since = change->time;
    return lag;
}

static const struct watch_feed store_feed = {pump, lag_in_store};

void watch_start(struct request *request)
{
    assert(request->verb == VERB_WATCH && request->answer.code == 200);
    struct clock *clock = request->api->clock;
    if (websocket_is_asked(&request->stream->incoming))
        websocket_accept(request->stream);
    else
        http_begin_response(request->stream, 200, view_content_type(&request->view, true));
    struct watch *watch = watch_open(request, &store_feed);
    if (!watch)
        return;
    watch->is_listing = request->listing.is_first_page;
    watch->cursor = request->listing.revision;
    if (watch->cursor < request->collection->compacted) {
        watch_expire(watch);
        return;
    }
    watch_index_add(&watch->index_entry, watch, request);
    aim(watch, store_change_after(request->collection, watch->cursor));
    int64_t seconds = 0;
    request_integer(request, "timeoutSeconds", &seconds);
    if (seconds > 0)
        timer_after(clock, &watch->timeout, MIN(seconds, INT32_MAX) * SECOND);
    timer_after(clock, &watch->bookmark, BOOKMARK_PERIOD);
    pump(watch);
}

static void offer(struct watch *watch, const struct change *change)
{
    if (watch->next || change->object->revision <= watch->cursor)
        return;
    /* The changes since its last offer were for others. */
    const struct change *before = TAILQ_PREV(change, changes, in_collection);
    watch->cursor = MAX(watch->cursor,
                        before ? before->object->revision : change->object->collection->compacted);
    aim(watch, change);
    pump(watch);
}

void watches_offer(const struct change *change)
{
    watch_index_visit(change, offer);
}

void watches_notice_loss(struct collection *collection)
{
    struct watch *watch;
    LIST_FOREACH (watch, &collection->blocked, of_blocked)
        if (watch->is_waiting && watch->next && watch->next_revision <= collection->compacted)
            timer_after(clock_of(watch), &watch->wake, 0);
}

static bool is_outdated(const struct request *request)
{
    bool is_converted = webhooks_converter(request->api, request->resource);
    return !request->resource->is_served || is_converted != request->is_converted;
}

void watches_end_unserved(struct collection *collection)
{
    struct watch *watch, *following;
    LIST_FOREACH_SAFE (watch, &collection->watches, of_collection, following)
        if (watch->feed == &store_feed && is_outdated(watch->request))
            watch_finish(watch);
}

void watches_wake(struct fakeapi *api)
{
    struct watch *watch, *following;
    TAILQ_FOREACH_SAFE (watch, &api->watches, of_server, following)
        if (watch->is_waiting)
            watch->feed->pump(watch);
}

bool watch_is_held(const struct watch *watch)
{
    return watch->is_waiting && !timer_is_set(&watch->wake);
}

bool watch_is_caught_up(const struct watch *watch)
{
    return !watch->is_listing && !watch->next && !watch->shuffled.count && !body_of(watch)->size &&
           !watch_lag(watch).events;
}
