#include "fakeapi/proxy/feed.h"

#include "common/net/websocket.h"
#include "fakeapi/proxy/mirror.h"
#include "fakeapi/proxy/overlay.h"
#include "fakeapi/proxy/transport.h"
#include "fakeapi/watch/watch.h"

enum queued_kind {
    QUEUED_CHANGE,
    QUEUED_OVERLAY_CHANGE, /* a change of the store's own */
    QUEUED_LISTED,         /* an object of a streaming list, which no delivery fault touches */
    QUEUED_END_OF_LIST,
    QUEUED_OTHER, /* a bookmark, an error, or what we cannot read */
};

struct queued_event {
    enum queued_kind kind;
    struct change change; /* just its type, object and time */
    int64_t version;
    int code; /* of an error */
    struct buffer frame;
    TAILQ_ENTRY(queued_event) link;
};

struct feed {
    struct watch *watch;
    enum wire_format format;
    struct decompressor *decompressor;
    struct buffer unread;
    bool is_reading_list, is_over;
    TAILQ_HEAD(queue, queued_event) queue;
    size_t events, bytes; /* that are waiting, apart from a list */
    size_t listed_bytes;  /* of that list */
};

static bool is_event(const struct queued_event *queued)
{
    return queued->kind == QUEUED_CHANGE || queued->kind == QUEUED_OVERLAY_CHANGE;
}

static size_t *bytes_like(struct feed *feed, const struct queued_event *queued)
{
    return queued->kind == QUEUED_LISTED ? &feed->listed_bytes : &feed->bytes;
}

static void drop_first(struct feed *feed)
{
    struct queued_event *queued = TAILQ_FIRST(&feed->queue);
    TAILQ_REMOVE(&feed->queue, queued, link);
    feed->events -= is_event(queued);
    *bytes_like(feed, queued) -= queued->frame.size;
    object_release(queued->change.object);
    buffer_free(&queued->frame);
    free(queued);
}

void feed_free(struct feed *feed)
{
    if (!feed)
        return;
    while (!TAILQ_EMPTY(&feed->queue))
        drop_first(feed);
    decompressor_free(feed->decompressor);
    buffer_free(&feed->unread);
    free(feed);
}

/* What observers are told that the client was shown; NULL where the store has no truth beside it.
 */
static struct object *shown_object(const struct relay *relay, const struct queued_event *queued)
{
    const struct mirrored *mirrored = relay_mirrored(relay);
    if (queued->kind == QUEUED_OVERLAY_CHANGE)
        return queued->change.object;
    return mirrored && mirrored->has_loaded ? mirrored_identify(mirrored, queued->change.object)
                                            : NULL;
}

static void end_list(struct relay *relay, int64_t version)
{
    struct request *request = relay->request;
    struct mirrored *mirrored = relay_mirrored(relay);
    relay->feed->watch->is_listing = false;
    if (mirrored && mirrored->has_loaded) {
        request->listing.is_first_page = request->listing.is_last_page = true;
        request->listing.revision = mirrored_list_revision(mirrored, version, true);
        FAKEAPI_NOTIFY(request->api, on_listed, request);
    }
    object_list_free(&request->listing.objects);
}

/* Returns false if the event must wait. */
static bool send_queued(struct relay *relay, const struct queued_event *queued)
{
    struct watch *watch = relay->feed->watch;
    struct mirrored *mirrored = relay_mirrored(relay);
    bool tells_of_object = queued->kind == QUEUED_CHANGE || queued->kind == QUEUED_LISTED;
    if (tells_of_object && !watch->has_delivery &&
        !relay_await(relay, mirrored && mirrored->position >= queued->version))
        return false;
    struct object *shown = queued->change.object ? shown_object(relay, queued) : NULL;
    struct text frame =
        queued->kind == QUEUED_OVERLAY_CHANGE ? NO_TEXT : buffer_text(&queued->frame);
    if (!is_event(queued))
        watch_send_frame(watch, frame);
    else if (!watch_pass(watch, &queued->change,
                         (struct watch_event){queued->change.type, shown, frame}))
        return false;
    if (queued->kind == QUEUED_OVERLAY_CHANGE && shown)
        mirrored->told = MAX(mirrored->told, shown->revision);
    else if (queued->kind == QUEUED_LISTED && shown)
        object_list_add(&relay->request->listing.objects, shown);
    else if (queued->kind == QUEUED_END_OF_LIST)
        end_list(relay, queued->version);
    else if (queued->code)
        FAKEAPI_NOTIFY(relay->request->api, on_watch_broken, relay->request, queued->code);
    watch->cursor = MAX(watch->cursor, queued->version);
    return true;
}

static void pump(void *context)
{
    struct watch *watch = context;
    struct relay *relay = watch->request->relay;
    struct feed *feed = relay->feed;
    struct http_stream *client = watch->request->stream;
    size_t unsent = client->outgoing.body.size;
    if (relay->lists_locally && watch->is_listing)
        watch_continue_listing(watch);
    watch->is_waiting = false;
    for (struct queued_event *queued;
         !(relay->lists_locally && watch->is_listing) &&
         client->outgoing.body.size < WATCH_UNSENT && (queued = TAILQ_FIRST(&feed->queue));
         drop_first(feed)) {
        if (!is_event(queued) && watch->shuffled.count)
            watch_unshuffle(watch);
        if (!send_queued(relay, queued))
            break;
    }
    if (client->outgoing.body.size > unsent)
        http_flush(client);
    relay_pause(relay, feed->listed_bytes > RELAY_UNSENT);
    /* What is held stays unsent, and comes again when the client resumes. */
    bool is_drained = TAILQ_EMPTY(&feed->queue) && !(relay->lists_locally && watch->is_listing);
    if (relay->has_ended && (is_drained || watch_is_held(watch)) && !feed->is_over &&
        !(relay->failure && client->outgoing.body.size)) {
        feed->is_over = true;
        timer_after(relay->proxy->api->clock, &relay->wake, 0);
    }
}

static struct watch_lag lag(const struct watch *watch)
{
    const struct feed *feed = watch->request->relay->feed;
    const struct queued_event *queued;
    TAILQ_FOREACH (queued, &feed->queue, link)
        if (is_event(queued))
            return (struct watch_lag){feed->events, queued->change.time};
    return (struct watch_lag){0};
}

static const struct watch_feed upstream_feed = {pump, lag};

/* We may have given the client a version so old that the cluster has forgotten it. */
static void heed_error(const struct relay *relay, struct text status)
{
    struct mirrored *mirrored = relay_mirrored(relay);
    if (json_get_integer(status, "code", 0) == 410 && mirrored && mirrored->overlay.count &&
        mirrored->state == MIRROR_CURRENT && relay->feed->watch->cursor == mirrored->position)
        mirrored_reload(mirrored);
}

static enum queued_kind kind_of(const struct feed *feed, struct text type, struct text json,
                                const struct object *object)
{
    if (object && text_in_list(type, "ADDED,MODIFIED,DELETED"))
        return feed->is_reading_list ? QUEUED_LISTED : QUEUED_CHANGE;
    struct text annotations = json_get(object ? object->json : json, "metadata.annotations");
    return feed->is_reading_list && json_member(annotations, TEXT("k8s.io/initial-events-end")).size
               ? QUEUED_END_OF_LIST
               : QUEUED_OTHER;
}

static void read_event(struct relay *relay, struct wire_event event)
{
    struct feed *feed = relay->feed;
    const struct request *request = relay->request;
    const struct mirrored *mirrored = relay_mirrored(relay);
    enum wire_depth depth = mirrored ? DEPTH_WHOLE : DEPTH_METADATA;
    AUTO_BUFFER scratch = {0};
    struct text json = feed->format == FORMAT_JSON
                           ? event.object
                           : wire_read(request, feed->format, event.object, depth, &scratch);
    AUTO_OBJECT *object = wire_object(request, json, depth);
    if (text_is(event.type, "ERROR"))
        heed_error(relay, json);
    if (object && mirrored && request->author == AUTHOR_SUBJECT &&
        map_get(&mirrored->hidden, object->uid))
        return;
    struct queued_event *queued = NEW(struct queued_event);
    queued->kind = kind_of(feed, event.type, json, object);
    queued->version = object ? wire_version(object->metadata) : 0;
    queued->code = text_is(event.type, "ERROR") ? (int)json_get_integer(json, "code", 0) : 0;
    queued->change.time = request->api->clock->now;
    if (object && (queued->kind == QUEUED_CHANGE || queued->kind == QUEUED_LISTED)) {
        queued->change.object = object_retain(object);
        queued->change.type = text_is(event.type, "ADDED")     ? CHANGE_ADDED
                              : text_is(event.type, "DELETED") ? CHANGE_DELETED
                                                               : CHANGE_MODIFIED;
        /* Should the store not have it, no observer may take it for the sight before it. */
        object->revision = -(queued->change.type == CHANGE_DELETED);
    }
    buffer_append(&queued->frame, event.frame);
    feed->is_reading_list &= queued->kind != QUEUED_END_OF_LIST;
    feed->events += is_event(queued);
    *bytes_like(feed, queued) += queued->frame.size;
    TAILQ_INSERT_TAIL(&feed->queue, queued, link);
}

/* Returns false if the stream is damaged. */
static bool read_events(struct relay *relay)
{
    struct feed *feed = relay->feed;
    if (!relay->response.body.size)
        return true;
    bool ok = decompressor_add(feed->decompressor, buffer_text(&relay->response.body),
                               &feed->unread, RELAY_BACKLOG);
    buffer_truncate(&relay->response.body, 0);
    struct text rest = buffer_text(&feed->unread);
    for (struct wire_event event; wire_take_event(feed->format, &rest, &event);)
        read_event(relay, event);
    buffer_consume(&feed->unread, feed->unread.size - rest.size);
    return ok;
}

static void step(struct relay *relay)
{
    struct feed *feed = relay->feed;
    struct watch *watch = feed->watch;
    if (!read_events(relay) || (feed->is_over && relay->failure)) {
        watch_cut(watch);
        return;
    }
    if (feed->is_over) {
        watch_unshuffle(watch);
        watch_finish(watch);
        return;
    }
    pump(watch);
    /* A burst to a client that is reading is no backlog yet. */
    if (feed->bytes > RELAY_BACKLOG ||
        (watch->is_waiting && feed->events > relay->proxy->api->store.history_limit))
        watch_expire(watch);
}

static void queue_overlay_change(struct relay *relay, const struct change *change)
{
    struct feed *feed = relay->feed;
    struct watch_event event;
    if (!watch_event_for(relay->request, change, &event))
        return;
    struct queued_event *queued = NEW(struct queued_event),
                        *before = TAILQ_LAST(&feed->queue, queue);
    *queued =
        (struct queued_event){QUEUED_OVERLAY_CHANGE,
                              {event.type, event.object, .time = relay->proxy->api->clock->now},
                              .version = wire_version(event.object->metadata)};
    /* Real events that the mirror has not reached yet come after it. */
    while (before && before->kind == QUEUED_CHANGE && before->version > queued->version &&
           !(before == TAILQ_FIRST(&feed->queue) && feed->watch->has_delivery))
        before = TAILQ_PREV(before, queue, link);
    if (before)
        TAILQ_INSERT_AFTER(&feed->queue, before, queued, link);
    else
        TAILQ_INSERT_HEAD(&feed->queue, queued, link);
    feed->events++;
    timer_after(relay->proxy->api->clock, &relay->wake, 0);
}

void feeds_offer(UNUSED void *proxy, struct mirrored *mirrored, const struct change *change)
{
    struct watch *watch;
    LIST_FOREACH (watch, &mirrored->collection->watches, of_collection)
        if (watch->request->author == AUTHOR_SUBJECT)
            queue_overlay_change(watch->request->relay, change);
}

/* What happened in the overlay while the subject had no watch open, or had one that was held. */
static void queue_untold(struct relay *relay, const struct mirrored *mirrored)
{
    if (!mirrored || !mirrored->overlay.count || relay->request->author != AUTHOR_SUBJECT)
        return;
    int64_t told = relay->lists_locally ? relay->request->listing.revision : mirrored->told;
    for (const struct change *change = store_change_after(mirrored->collection, told); change;
         change = TAILQ_NEXT(change, in_collection)) {
        const struct overlay_entry *entry =
            map_get(&mirrored->overlay, text_of(change->object->key));
        if (entry && change->object->revision >= entry->since)
            queue_overlay_change(relay, change);
    }
}

void feed_start(struct relay *relay)
{
    struct request *request = relay->request;
    struct feed *feed = NEW(struct feed);
    relay->feed = feed;
    *feed = (struct feed){.format = wire_format_of(&relay->response),
                          .decompressor = decompressor_new(&relay->response),
                          .is_reading_list = request_lists(request) && !relay->lists_locally};
    TAILQ_INIT(&feed->queue);
    request->view.is_protobuf = feed->format == FORMAT_PROTOBUF;
    if (relay_ends_websocket(request))
        websocket_accept(request->stream);
    else
        relay_copy_head(relay, true);
    struct watch *watch = watch_open(request, &upstream_feed);
    if (!watch)
        return;
    feed->watch = watch;
    watch->is_listing = feed->is_reading_list || relay->lists_locally;
    if (relay->lists_locally)
        watch->cursor = relay->version;
    else if (!text_to_integer(text_of(request_query(request, "resourceVersion")), &watch->cursor))
        watch->cursor = 0;
    watch->cursor = MIN(watch->cursor, NEVER);
    queue_untold(relay, relay_mirrored(relay));
    relay->step = step;
    step(relay);
}
