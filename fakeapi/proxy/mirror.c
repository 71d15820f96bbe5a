#include "fakeapi/proxy/mirror.h"

#include "common/json/write.h"
#include "common/kube/names.h"
#include "fakeapi/proxy/coverage.h"
#include "fakeapi/proxy/overlay.h"
#include "fakeapi/proxy/pending_writes.h"
#include "fakeapi/proxy/wire.h"
#include "fakeapi/request/upstream.h"

#define FIRST_BACKOFF (250 * MILLISECOND)
#define LONGEST_BACKOFF (15 * SECOND)
/* A write whose answer is slower than this after its own event counts as the cluster's. */
#define WRITE_PATIENCE (5 * SECOND)

static struct clock *clock_of(const struct mirrored *mirrored)
{
    return mirrored->mirror->api->clock;
}

static void set_state(struct mirrored *changed, enum mirror_state state)
{
    struct mirror *mirror = changed->mirror;
    changed->state = state;
    mirror->api->upstream->is_out_of_sight = false;
    MAP_EACH (entry, &mirror->collections) {
        const struct mirrored *mirrored = entry->value;
        mirror->api->upstream->is_out_of_sight |=
            mirrored->has_loaded && mirrored->state != MIRROR_CURRENT;
    }
    mirror->events->on_progress(mirror->context);
}

/* `request` is the write that caused it, or NULL. */
static void apply(struct mirrored *mirrored, const struct object *real, bool is_deletion,
                  const struct request *request)
{
    struct fakeapi *api = mirrored->mirror->api;
    if (overlay_absorb(mirrored, real, is_deletion))
        return;
    enum author author = request                ? request->author
                         : mirrored->has_loaded ? AUTHOR_CLUSTER
                                                : AUTHOR_SERVER;
    struct object *current = store_get(mirrored->collection, real->key);
    bool is_replaced = current && !text_equal(current->uid, real->uid);
    const struct request *outer = api->serving;
    mirrored->mirror->applying = mirrored;
    api->serving = NULL;
    if (is_replaced)
        store_remove(&api->store, current, NO_TEXT, AUTHOR_CLUSTER);
    api->serving = request;
    if (is_deletion && current && !is_replaced)
        store_remove(&api->store, current, real->json, author);
    else if (!is_deletion && (is_replaced || !current || !text_equal(current->json, real->json)))
        store_put(&api->store, mirrored->collection, real->json, true, author);
    api->serving = outer;
    mirrored->mirror->applying = NULL;
}

static void drop_first_incoming(struct mirrored *mirrored)
{
    struct incoming_event *event = TAILQ_FIRST(&mirrored->incoming);
    TAILQ_REMOVE(&mirrored->incoming, event, link);
    object_release(event->object);
    free(event);
}

static void drain(struct mirrored *mirrored, bool is_patient)
{
    struct mirror *mirror = mirrored->mirror;
    for (struct incoming_event *event; (event = TAILQ_FIRST(&mirrored->incoming));) {
        nanoseconds due = event->time + WRITE_PATIENCE;
        if (is_patient && due > clock_of(mirrored)->now &&
            pending_writes_hold_up(mirrored, event)) {
            timer_at(clock_of(mirrored), &mirrored->patience, due);
            break;
        }
        struct pending_write *write = mirror->api->upstream->is_out_of_sight
                                          ? NULL
                                          : pending_writes_find_cause(mirrored, event);
        if (write)
            write->is_met = true;
        mirrored->position = MAX(mirrored->position, wire_version(event->object->metadata));
        apply(mirrored, event->object, event->is_deletion, write ? write->request : NULL);
        drop_first_incoming(mirrored);
    }
    mirror->events->on_progress(mirror->context);
}

static void drain_patiently(void *mirrored)
{
    drain(mirrored, true);
}

/* A definition can come back with another kind or scope, and no client need have asked since. */
static void follow_definition(const struct mirrored *mirrored, struct text json)
{
    const struct resource *resource = mirrored->resource;
    struct text kind = resource->release ? NO_TEXT : json_get(json, "kind");
    if (!json_word(kind).size)
        return;
    bool has_namespace = json_get_word(json, "metadata.namespace").size;
    if (text_is(json_word(kind), resource->kind) && has_namespace == resource->is_namespaced)
        return;
    AUTO_BUFFER entry = {0};
    json_write(&entry, "{'name':%s,'kind':%.*s,'namespaced':%.*s}", resource->plural,
               TEXT_ARG(kind), TEXT_ARG(json_truth(has_namespace)));
    catalog_add(&mirrored->mirror->api->catalog, text_of(resource->api_version),
                buffer_text(&entry));
}

/* The caller releases it. NULL if the server sent something else than an object. */
static struct object *read_object(const struct mirrored *mirrored, struct text json)
{
    follow_definition(mirrored, json);
    struct request reader = {.resource = mirrored->resource, .collection = mirrored->collection};
    return wire_object(&reader, json, DEPTH_WHOLE);
}

static void on_event(void *context, struct text type, struct text json)
{
    struct mirrored *mirrored = context;
    struct object *object = read_object(mirrored, json);
    if (!object)
        return;
    struct incoming_event *event = NEW(struct incoming_event);
    *event =
        (struct incoming_event){text_is(type, "DELETED"), object, .time = clock_of(mirrored)->now};
    TAILQ_INSERT_TAIL(&mirrored->incoming, event, link);
    mirrored->backoff = 0;
    drain(mirrored, true);
}

static void on_list_start(void *context)
{
    struct mirrored *mirrored = context;
    drain(mirrored, false);
    if (mirrored->has_loaded && !mirrored->gap_reason)
        mirrored->gap_reason = GAP_HISTORY_LOST;
    if (mirrored->gap_reason)
        coverage_mark_gap(mirrored, mirrored->gap_reason);
    map_clear(&mirrored->listed, NULL);
    set_state(mirrored, MIRROR_LOADING);
}

static void on_item(void *context, struct text json)
{
    struct mirrored *mirrored = context;
    AUTO_OBJECT *object = read_object(mirrored, json);
    if (object) {
        map_put(&mirrored->listed, text_of(object->key), mirrored);
        apply(mirrored, object, false, NULL);
    }
}

static void remove_unlisted(struct mirrored *mirrored)
{
    MAP_EACH (entry, &mirrored->overlay)
        if (!map_get(&mirrored->listed, entry->key))
            overlay_lift(mirrored, entry->key.data);
    SCOPED(object_list_free) object_list objects = store_list(mirrored->collection);
    VECTOR_EACH (object, &objects)
        if (!map_get(&mirrored->listed, text_of((*object)->key)))
            apply(mirrored, *object, true, NULL);
    map_clear(&mirrored->listed, NULL);
}

static void on_list_end(void *context, struct text version)
{
    struct mirrored *mirrored = context;
    if (!text_to_integer(version, &mirrored->position))
        mirrored->position = 0;
    remove_unlisted(mirrored);
    mirrored->loaded_version = mirrored->position;
    mirrored->loaded_revision = mirrored->mirror->api->store.revision;
    if (mirrored->gap_reason)
        coverage_mend_gap(mirrored);
    mirrored->gap_reason = NULL;
    coverage_set_trouble(mirrored, TROUBLE_NONE, NULL);
    mirrored->has_loaded = true;
    set_state(mirrored, MIRROR_CURRENT);
}

static void become_unserved(struct mirrored *mirrored)
{
    SCOPED(object_list_free) object_list objects = store_list(mirrored->collection);
    bool has_objects = objects.count;
    if (has_objects)
        coverage_mark_gap(mirrored, GAP_REMOVED);
    map_clear(&mirrored->listed, NULL);
    remove_unlisted(mirrored);
    if (mirrored->has_loaded)
        mirrored->gap_reason = GAP_NEW;
    mirrored->whole_until = MAX(mirrored->whole_until, mirrored->tried);
    mirrored->has_loaded = false;
    if (has_objects)
        coverage_mend_gap(mirrored);
}

/* We try again ourselves, from a list: only that tells when the collection is current again. */
static bool on_failure(void *context, const struct api_answer *answer)
{
    struct mirrored *mirrored = context;
    drain(mirrored, false);
    mirrored->failures++;
    mirrored->backoff = MIN(MAX(2 * mirrored->backoff, FIRST_BACKOFF), LONGEST_BACKOFF);
    bool is_worth_retrying = mirrored->has_loaded || answer->code != 403;
    if (answer->code == 404 || answer->code == 405) {
        coverage_set_trouble(mirrored, TROUBLE_NONE, answer->problem);
        become_unserved(mirrored);
        /* What was served once may come back. */
        is_worth_retrying = answer->code == 404 && mirrored->gap_reason;
    } else {
        coverage_set_trouble(mirrored, answer->code ? TROUBLE_REFUSED : TROUBLE_CUT_OFF,
                             answer->problem);
        if (!mirrored->gap_reason)
            mirrored->gap_reason = !mirrored->has_loaded ? GAP_LATE
                                   : answer->code        ? GAP_REFUSED
                                                         : GAP_CUT_OFF;
    }
    if (is_worth_retrying)
        timer_after(clock_of(mirrored), &mirrored->retry,
                    MAX(mirrored->backoff, answer->retry_after));
    set_state(mirrored, MIRROR_LOST);
    return false;
}

static void load(void *context)
{
    static const struct reflector_events events = {.on_list_start = on_list_start,
                                                   .on_item = on_item,
                                                   .on_list_end = on_list_end,
                                                   .on_event = on_event,
                                                   .on_failure = on_failure};
    struct mirrored *mirrored = context;
    AUTO_BUFFER path = {0};
    name_collection_path(&path, text_of(mirrored->resource->api_version), NO_TEXT,
                         text_of(mirrored->resource->plural));
    coverage_update(mirrored);
    reflector_free(mirrored->reflector);
    mirrored->reflector = reflector_new(mirrored->mirror->client, path.data, &events, mirrored);
    if (mirrored->mirror->goal != NEVER)
        reflector_finish(mirrored->reflector, mirrored->mirror->goal);
    mirrored->tried = clock_of(mirrored)->now;
    set_state(mirrored, MIRROR_LOADING);
}

void mirrored_reload(struct mirrored *mirrored)
{
    if (mirrored->state == MIRROR_LOADING)
        return;
    if (mirrored->state == MIRROR_CURRENT)
        mirrored->gap_reason = GAP_BEHIND;
    timer_stop(clock_of(mirrored), &mirrored->retry);
    load(mirrored);
}

void mirrored_finish(struct mirrored *mirrored)
{
    drain(mirrored, false);
    mirrored->failures = 0;
    mirrored->backoff = 0;
    if (timer_is_set(&mirrored->retry))
        mirrored_reload(mirrored);
    else
        reflector_finish(mirrored->reflector, mirrored->mirror->goal);
}

struct mirrored *mirror_follow(struct mirror *mirror, const struct resource *resource)
{
    struct map_entry *slot = map_slot(&mirror->collections, text_of(resource->storage));
    struct mirrored *mirrored = slot->value;
    if (mirrored) {
        if (mirrored->state != MIRROR_LOST)
            return mirrored;
        /* A client's request is a sign that the server may be back, perhaps in another version. */
        mirrored->resource = resource;
        if (clock_of(mirrored)->now - mirrored->tried >= FIRST_BACKOFF)
            mirrored_reload(mirrored);
        return mirrored;
    }
    mirrored = NEW(struct mirrored);
    slot->value = mirrored;
    *mirrored = (struct mirrored){
        .mirror = mirror,
        .resource = resource,
        .collection = store_collection(&mirror->api->store, resource->storage),
        .whole_until = mirror->api->clock->now,
        .retry = {.fire = load, .context = mirrored},
        .patience = {.fire = drain_patiently, .context = mirrored},
    };
    TAILQ_INIT(&mirrored->incoming);
    load(mirrored);
    return mirrored;
}

struct mirror *mirror_new(struct fakeapi *api, struct api_client *client,
                          const struct mirror_events *events, void *context)
{
    struct mirror *mirror = NEW(struct mirror);
    *mirror = (struct mirror){api, client, events, .context = context, .goal = NEVER};
    overlay_start(mirror);
    return mirror;
}

static void free_mirrored(void *value)
{
    struct mirrored *mirrored = value;
    reflector_free(mirrored->reflector);
    timer_stop(clock_of(mirrored), &mirrored->retry);
    timer_stop(clock_of(mirrored), &mirrored->patience);
    while (!TAILQ_EMPTY(&mirrored->incoming))
        drop_first_incoming(mirrored);
    map_clear(&mirrored->listed, NULL);
    map_clear(&mirrored->pages, free);
    overlay_clear(mirrored);
    free(mirrored->problem);
    free(mirrored);
}

void mirror_free(struct mirror *mirror)
{
    if (!mirror)
        return;
    fakeapi_ignore(mirror->api, mirror);
    mirror->api->store.stamp = NULL;
    timer_stop(mirror->api->clock, &mirror->checkpoints);
    map_clear(&mirror->collections, free_mirrored);
    free(mirror);
}
