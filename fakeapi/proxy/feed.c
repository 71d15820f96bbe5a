/* Feeds a watch from an upstream one. Events wait here, in order, until the faults let them go. */
#include "fakeapi/proxy/relay.h"
#include "fakeapi/watch/watch.h"

enum parcel_kind {
    PARCEL_EVENT,
    PARCEL_ILLUSION, /* a change of the store's own */
    PARCEL_LISTED,   /* an object of a streaming list, which no delivery fault touches */
    PARCEL_END_OF_LIST,
    PARCEL_OTHER, /* a bookmark, an error, or what we cannot read */
};

struct parcel {
    enum parcel_kind kind;
    struct change change; /* just its type, object and time */
    int64_t version;
    struct buffer frame;
    TAILQ_ENTRY(parcel) link;
};

struct feed {
    struct watch *watch;
    enum wire_format format;
    struct unpacker *unpacker;
    struct buffer unread;
    bool is_reading_list, is_over;
    TAILQ_HEAD(parcels, parcel) parcels;
    size_t events, bytes; /* that are waiting, apart from a list */
};

static bool is_event(const struct parcel *parcel)
{
    return parcel->kind == PARCEL_EVENT || parcel->kind == PARCEL_ILLUSION;
}

static void drop_first(struct feed *feed)
{
    struct parcel *parcel = TAILQ_FIRST(&feed->parcels);
    TAILQ_REMOVE(&feed->parcels, parcel, link);
    feed->events -= is_event(parcel);
    feed->bytes -= parcel->kind == PARCEL_LISTED ? 0 : parcel->frame.size;
    object_release(parcel->change.object);
    buffer_free(&parcel->frame);
    free(parcel);
}

void feed_free(struct feed *feed)
{
    if (!feed)
        return;
    while (!TAILQ_EMPTY(&feed->parcels))
        drop_first(feed);
    unpacker_free(feed->unpacker);
    buffer_free(&feed->unread);
    free(feed);
}

/* What observers are told that the client was shown; NULL where the store has no truth beside it.
 */
static struct object *shown_object(const struct relay *relay, const struct parcel *parcel)
{
    const struct mirrored *mirrored = relay_mirrored(relay);
    if (parcel->kind == PARCEL_ILLUSION)
        return parcel->change.object;
    return mirrored && mirrored->has_loaded ? mirrored_identify(mirrored, parcel->change.object)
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

/* Returns false if the parcel must wait. */
static bool send_parcel(struct relay *relay, const struct parcel *parcel)
{
    struct watch *watch = relay->feed->watch;
    struct mirrored *mirrored = relay_mirrored(relay);
    bool tells_of_object = parcel->kind == PARCEL_EVENT || parcel->kind == PARCEL_LISTED;
    if (tells_of_object && !watch->has_delivery &&
        !relay_await(relay, mirrored && mirrored->position >= parcel->version))
        return false;
    struct object *shown = parcel->change.object ? shown_object(relay, parcel) : NULL;
    struct text frame = parcel->kind == PARCEL_ILLUSION ? NO_TEXT : buffer_text(&parcel->frame);
    if (!is_event(parcel))
        buffer_append(&relay->request->stream->outgoing.body, frame);
    else if (!watch_pass(watch, &parcel->change,
                         (struct watch_event){parcel->change.type, shown, frame}))
        return false;
    if (parcel->kind == PARCEL_ILLUSION && shown)
        mirrored->told = MAX(mirrored->told, shown->revision);
    else if (parcel->kind == PARCEL_LISTED && shown)
        object_list_add(&relay->request->listing.objects, shown);
    else if (parcel->kind == PARCEL_END_OF_LIST)
        end_list(relay, parcel->version);
    watch->cursor = MAX(watch->cursor, parcel->version);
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
    for (struct parcel *parcel;
         !(relay->lists_locally && watch->is_listing) &&
         client->outgoing.body.size < WATCH_UNSENT && (parcel = TAILQ_FIRST(&feed->parcels));
         drop_first(feed)) {
        if (!is_event(parcel) && watch->shuffled.count)
            watch_unshuffle(watch);
        if (!send_parcel(relay, parcel))
            break;
    }
    if (client->outgoing.body.size > unsent)
        http_flush(client);
    /* What is held stays unsent, and comes again when the client resumes. */
    bool is_drained = TAILQ_EMPTY(&feed->parcels) && !(relay->lists_locally && watch->is_listing);
    if (relay->has_ended && (is_drained || watch_is_held(watch)) && !feed->is_over &&
        !(relay->failure && client->outgoing.body.size)) {
        feed->is_over = true;
        timer_after(relay->proxy->api->clock, &relay->wake, 0);
    }
}

static struct watch_lag lag(const struct watch *watch)
{
    const struct feed *feed = watch->request->relay->feed;
    const struct parcel *parcel;
    TAILQ_FOREACH (parcel, &feed->parcels, link)
        if (is_event(parcel))
            return (struct watch_lag){feed->events, parcel->change.time};
    return (struct watch_lag){0};
}

static const struct watch_feed upstream_feed = {pump, lag};

/* We may have given the client a version so old that the cluster has forgotten it. */
static void heed_error(const struct relay *relay, struct text status)
{
    struct mirrored *mirrored = relay_mirrored(relay);
    if (json_get_integer(status, "code", 0) == 410 && mirrored && mirrored->shadows.count &&
        mirrored->state == MIRROR_CURRENT && relay->feed->watch->cursor == mirrored->position)
        mirrored_reload(mirrored);
}

static enum parcel_kind kind_of(const struct feed *feed, struct text type, struct text json,
                                const struct object *object)
{
    if (object && text_in_list(type, "ADDED,MODIFIED,DELETED"))
        return feed->is_reading_list ? PARCEL_LISTED : PARCEL_EVENT;
    struct text annotations = json_get(object ? object->json : json, "metadata.annotations");
    return feed->is_reading_list && json_member(annotations, TEXT("k8s.io/initial-events-end")).size
               ? PARCEL_END_OF_LIST
               : PARCEL_OTHER;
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
    struct parcel *parcel = NEW(struct parcel);
    parcel->kind = kind_of(feed, event.type, json, object);
    parcel->version = object ? wire_version(object->metadata) : 0;
    parcel->change.time = request->api->clock->now;
    if (object && (parcel->kind == PARCEL_EVENT || parcel->kind == PARCEL_LISTED)) {
        parcel->change.object = object_retain(object);
        parcel->change.type = text_is(event.type, "ADDED")     ? CHANGE_ADDED
                              : text_is(event.type, "DELETED") ? CHANGE_DELETED
                                                               : CHANGE_MODIFIED;
        /* Should the store not have it, no observer may take it for the sight before it. */
        object->revision = -(parcel->change.type == CHANGE_DELETED);
    }
    buffer_append(&parcel->frame, event.frame);
    feed->is_reading_list &= parcel->kind != PARCEL_END_OF_LIST;
    feed->events += is_event(parcel);
    feed->bytes += parcel->kind == PARCEL_LISTED ? 0 : parcel->frame.size;
    TAILQ_INSERT_TAIL(&feed->parcels, parcel, link);
}

/* Returns false if the stream is damaged. */
static bool read_events(struct relay *relay)
{
    struct feed *feed = relay->feed;
    if (!relay->response.body.size)
        return true;
    bool ok = unpacker_add(feed->unpacker, buffer_text(&relay->response.body), &feed->unread,
                           RELAY_BACKLOG);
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

static void queue_illusion(struct relay *relay, const struct change *change)
{
    struct feed *feed = relay->feed;
    struct watch_event event;
    if (!watch_event_for(relay->request, change, &event))
        return;
    struct parcel *parcel = NEW(struct parcel), *before = TAILQ_LAST(&feed->parcels, parcels);
    *parcel = (struct parcel){PARCEL_ILLUSION,
                              {event.type, event.object, .time = relay->proxy->api->clock->now},
                              .version = wire_version(event.object->metadata)};
    /* Real events that the mirror has not reached yet come after it. */
    while (before && before->kind == PARCEL_EVENT && before->version > parcel->version &&
           !(before == TAILQ_FIRST(&feed->parcels) && feed->watch->has_delivery))
        before = TAILQ_PREV(before, parcels, link);
    if (before)
        TAILQ_INSERT_AFTER(&feed->parcels, before, parcel, link);
    else
        TAILQ_INSERT_HEAD(&feed->parcels, parcel, link);
    feed->events++;
    timer_after(relay->proxy->api->clock, &relay->wake, 0);
}

void feeds_offer(UNUSED void *proxy, struct mirrored *mirrored, const struct change *change)
{
    struct watch *watch;
    LIST_FOREACH (watch, &mirrored->collection->watches, of_collection)
        if (watch->request->author == AUTHOR_SUBJECT)
            queue_illusion(watch->request->relay, change);
}

/* What happened to shadows while the subject had no watch open, or had one that was held. */
static void queue_untold(struct relay *relay, const struct mirrored *mirrored)
{
    if (!mirrored || !mirrored->shadows.count || relay->request->author != AUTHOR_SUBJECT)
        return;
    int64_t told = relay->lists_locally ? relay->request->listing.revision : mirrored->told;
    for (const struct change *change = store_change_after(mirrored->collection, told); change;
         change = TAILQ_NEXT(change, in_collection)) {
        const struct shadow *shadow = map_get(&mirrored->shadows, text_of(change->object->key));
        if (shadow && change->object->revision >= shadow->since)
            queue_illusion(relay, change);
    }
}

void feed_start(struct relay *relay)
{
    struct request *request = relay->request;
    struct feed *feed = relay->feed = NEW(struct feed);
    *feed = (struct feed){.format = wire_format_of(&relay->response),
                          .unpacker = unpacker_new(&relay->response),
                          .is_reading_list = request_lists(request) && !relay->lists_locally};
    TAILQ_INIT(&feed->parcels);
    request->view.is_protobuf = feed->format == FORMAT_PROTOBUF;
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
