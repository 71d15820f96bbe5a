#include "fakeapi/watch.h"

#include "common/random.h"
#include "fakeapi/rest/status.h"

#include <inttypes.h>

enum { BACKLOG = 64 * 1024 };
#define BOOKMARK_PERIOD MINUTE
#define SHUFFLE_PATIENCE (250 * MILLISECOND)
#define STALLED_AFTER (10 * SECOND)

static struct clock *clock_of(const struct watch *watch)
{
    return watch->request->api->clock;
}

static struct buffer *body_of(const struct watch *watch)
{
    return &watch->request->stream->outgoing.body;
}

static void watch_free(struct watch *watch)
{
    struct timer *timers[] = {&watch->wake, &watch->bookmark, &watch->timeout, &watch->unshuffle};
    ARRAY_EACH (timer, timers)
        timer_stop(clock_of(watch), *timer);
    LIST_REMOVE(watch, of_collection);
    TAILQ_REMOVE(&watch->request->api->watches, watch, of_server);
    VECTOR_EACH (event, &watch->shuffled)
        object_release(event->object);
    free(watch->shuffled.items);
    free(watch->delivery.held_by.items);
    request_free(watch->request);
    free(watch);
}

static void finish(struct watch *watch)
{
    http_disown(watch->request->stream);
    http_finish(watch->request->stream);
    watch_free(watch);
}

void watch_cut(struct watch *watch)
{
    http_abort(watch->request->stream);
    watch_free(watch);
}

void watch_expire(struct watch *watch)
{
    const struct request *request = watch->request;
    int64_t oldest = MAX(request->collection->compacted, watch->cursor + 1);
    AUTO_FREE char *message =
        string_format("too old resource version: %" PRId64 " (%" PRId64 ")", watch->cursor, oldest);
    AUTO_BUFFER status = {0};
    status_write(&status, 410, "Expired", message, NO_TEXT);
    render_error_event(&request->view, buffer_text(&status), body_of(watch));
    finish(watch);
}

static void send_bookmark(struct watch *watch, bool ends_listing)
{
    const struct request *request = watch->request;
    if (!request_flag(request, "allowWatchBookmarks") || watch->shuffled.count)
        return;
    int64_t newest = MAX(request->api->store.revision, watch->cursor);
    int64_t revision = watch->next || ends_listing ? watch->cursor : newest;
    AUTO_BUFFER json = {0};
    json_write(&json, "{'kind':%s,'apiVersion':%s,'metadata':{}}", request->resource->kind,
               request->resource->api_version);
    if (ends_listing)
        json_edit(&json, "metadata.annotations", TEXT("{\"k8s.io/initial-events-end\":\"true\"}"));
    AUTO_OBJECT *bookmark = object_new(request->collection, buffer_text(&json), revision, false);
    render_event(&request->view, "BOOKMARK", bookmark, body_of(watch));
}

static void send_event(struct watch *watch, enum change_type type, struct object *object)
{
    render_event(&watch->request->view, change_type_name(type), object, body_of(watch));
    FAKEAPI_NOTIFY(watch->request->api, on_shown, watch->request, type, object);
}

static void send_shuffled(void *context)
{
    struct watch *watch = context;
    uint64_t state = random_mix(watch->request->api->seed, watch->event_count);
    timer_stop(clock_of(watch), &watch->unshuffle);
    while (watch->shuffled.count) {
        size_t index = random_next(&state) % watch->shuffled.count;
        struct pending_event event = watch->shuffled.items[index];
        VECTOR_REMOVE(&watch->shuffled, index);
        send_event(watch, event.type, event.object);
        object_release(event.object);
    }
    http_flush(watch->request->stream);
}

static void deliver(struct watch *watch, enum change_type type, struct object *object)
{
    const struct delivery *delivery = &watch->delivery;
    if (!delivery->shuffle_window && watch->shuffled.count)
        send_shuffled(watch);
    for (int copy = 0; copy < delivery->copies; copy++) {
        if (!delivery->shuffle_window)
            send_event(watch, type, object);
        else
            VECTOR_PUSH(&watch->shuffled, (struct pending_event){type, object_retain(object)});
    }
    if (watch->shuffled.count && watch->shuffled.count >= delivery->shuffle_window)
        send_shuffled(watch);
    else if (watch->shuffled.count && !timer_is_set(&watch->unshuffle))
        timer_after(clock_of(watch), &watch->unshuffle, SHUFFLE_PATIENCE);
}

/* Sends the next change if it is for this watch. Returns false if a fault holds it back. */
static bool handle_next(struct watch *watch)
{
    const struct change *change = watch->next;
    const struct request *request = watch->request;
    bool was_in = change->previous && request_selects(request, change->previous);
    bool is_in = change->type != CHANGE_DELETED && request_selects(request, change->object);
    if (!was_in && !is_in)
        return true;
    if (!watch->has_delivery)
        watch->delivery = faults_plan_delivery(request, change, watch->event_count++);
    watch->has_delivery = true;
    if (watch->delivery.due > clock_of(watch)->now) {
        timer_at(clock_of(watch), &watch->wake, watch->delivery.due);
        return false;
    }
    if (!faults_release(&watch->delivery))
        return false;
    if (is_in || change->type == CHANGE_DELETED) {
        deliver(watch,
                !is_in   ? CHANGE_DELETED
                : was_in ? CHANGE_MODIFIED
                         : CHANGE_ADDED,
                change->object);
    } else {
        /* One that leaves the selection is shown as it last was inside it. */
        AUTO_OBJECT *last = object_new(request->collection, change->previous->json,
                                       change->object->revision, change->previous->is_verbatim);
        deliver(watch, CHANGE_DELETED, last);
    }
    return true;
}

static void aim(struct watch *watch, const struct change *next)
{
    watch->next = next;
    watch->next_revision = next ? next->object->revision : 0;
    watch->has_delivery = false;
    free(watch->delivery.held_by.items);
    watch->delivery = (struct delivery){0};
}

static void continue_listing(struct watch *watch)
{
    struct request *request = watch->request;
    object_list *objects = &request->listing.objects;
    while (watch->initial_sent < objects->count && body_of(watch)->size < BACKLOG)
        render_event(&request->view, "ADDED", objects->items[watch->initial_sent++],
                     body_of(watch));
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
        continue_listing(watch);
    watch->is_waiting = false;
    while (!watch->is_listing && watch->next && body_of(watch)->size < BACKLOG) {
        if (watch->next_revision <= watch->request->collection->compacted) {
            watch_expire(watch);
            return;
        }
        if (!handle_next(watch)) {
            watch->is_waiting = true;
            break;
        }
        watch->cursor = watch->next_revision;
        aim(watch, TAILQ_NEXT(watch->next, in_collection));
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
    send_shuffled(watch);
    if (!watch->is_listing)
        send_bookmark(watch, false);
    finish(watch);
}

static void on_close(void *watch, UNUSED const char *failure)
{
    watch_free(watch);
}

void watch_start(struct request *request)
{
    struct fakeapi *api = request->api;
    struct watch *watch = NEW(struct watch);
    *watch = (struct watch){
        .request = request,
        .is_listing = request->listing.is_first_page,
        .cursor = request->listing.revision,
        .progressed = api->clock->now,
        .wake = {.fire = pump, .context = watch},
        .bookmark = {.fire = on_bookmark_due, .context = watch},
        .timeout = {.fire = on_timeout, .context = watch},
        .unshuffle = {.fire = send_shuffled, .context = watch},
    };
    LIST_INSERT_HEAD(&request->collection->watches, watch, of_collection);
    TAILQ_INSERT_TAIL(&api->watches, watch, of_server);
    struct http_stream *stream = request->stream;
    stream->owner = watch;
    stream->on_drain = pump;
    stream->on_close = on_close;
    http_begin_response(stream, 200, view_content_type(&request->view, true));
    http_flush(stream);
    if (watch->cursor < request->collection->compacted) {
        watch_expire(watch);
        return;
    }
    aim(watch, store_change_after(request->collection, watch->cursor));
    int64_t seconds = 0;
    request_integer(request, "timeoutSeconds", &seconds);
    if (seconds > 0)
        timer_after(api->clock, &watch->timeout, MIN(seconds, INT32_MAX) * SECOND);
    timer_after(api->clock, &watch->bookmark, BOOKMARK_PERIOD);
    if (faults_cut_new_watch(request))
        watch_cut(watch);
    else
        pump(watch);
}

void watches_offer(const struct change *change)
{
    struct watch *watch, *following;
    LIST_FOREACH_SAFE (watch, &change->object->collection->watches, of_collection, following) {
        if (watch->next || change->object->revision <= watch->cursor)
            continue;
        aim(watch, change);
        pump(watch);
    }
}

void watches_end_unserved(struct collection *collection)
{
    struct watch *watch, *following;
    LIST_FOREACH_SAFE (watch, &collection->watches, of_collection, following)
        if (!watch->request->resource->is_served)
            finish(watch);
}

void watches_wake(struct fakeapi *api)
{
    struct watch *watch, *following;
    TAILQ_FOREACH_SAFE (watch, &api->watches, of_server, following)
        if (watch->is_waiting)
            pump(watch);
}

bool watch_is_held(const struct watch *watch)
{
    return watch->is_waiting && !timer_is_set(&watch->wake);
}

bool watch_is_caught_up(const struct watch *watch)
{
    return !watch->is_listing && !watch->next && !watch->shuffled.count && !body_of(watch)->size;
}

bool watches_are_congested(const struct fakeapi *api)
{
    const struct watch *watch;
    TAILQ_FOREACH (watch, &api->watches, of_server) {
        bool is_moving = watch->is_waiting || api->clock->now - watch->progressed < STALLED_AFTER;
        if (watch->next && !watch_is_held(watch) && is_moving &&
            (size_t)(api->store.revision - watch->next_revision) > api->store.history_limit / 2)
            return true;
    }
    return false;
}
