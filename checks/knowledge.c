#include "checks/knowledge.h"

/* Informers start together. */
#define STARTUP (5 * SECOND)

static void free_acquaintance(void *value)
{
    struct acquaintance *known = value;
    if (!known)
        return;
    VECTOR_EACH (sighting, &known->history)
        object_release(sighting->object);
    free(known->history.items);
    object_release(known->latest);
    free(known);
}

/* What the subject has of one collection. */
struct collection_view {
    struct map names;   /* by key, to acquaintances */
    struct map watches; /* by selectors, to a copy of each request. One that has ended stays. */
    struct map listed;  /* a set of the selectors that it has listed with while starting */
    nanoseconds first_asked;
};

static void free_watch(void *request)
{
    request_free(request);
}

static void free_view(void *value)
{
    struct collection_view *view = value;
    map_clear(&view->names, free_acquaintance);
    map_clear(&view->watches, free_watch);
    map_clear(&view->listed, NULL);
    free(view);
}

/* NULL if the request is not one to learn from. */
static struct collection_view *view_for(struct knowledge *knowledge, const struct request *request)
{
    struct text collection = text_of(request->collection->name);
    if (request->author != AUTHOR_SUBJECT || request_is_write(request) ||
        (knowledge->collections && !text_in_list(collection, knowledge->collections)))
        return NULL;
    struct map_entry *slot = map_slot(&knowledge->by_collection, collection);
    if (!slot->value) {
        struct collection_view *view = slot->value = NEW(struct collection_view);
        view->first_asked = request->arrived;
    }
    return slot->value;
}

/* The caller frees it. */
static char *selectors_of(const struct request *request)
{
    return string_format("%s/%s\n%s\n%s", request->namespace, request->name,
                         request_query(request, "labelSelector"),
                         request_query(request, "fieldSelector"));
}

static void mark_initial(struct acquaintance *known)
{
    known->history.items[0].is_initial |= known->history.count == 1;
}

static bool is_watched(const struct collection_view *view, const struct object *object)
{
    MAP_EACH (entry, &view->watches)
        if (request_selects(entry->value, object))
            return true;
    return false;
}

static bool is_hidden(const struct knowledge *knowledge, const struct collection_view *view,
                      const struct object *object)
{
    return knowledge->counts_hidden && object && view->watches.count && !is_watched(view, object);
}

static struct acquaintance *see(struct knowledge *knowledge, struct collection_view *view,
                                const char *key, struct object *object, int64_t revision)
{
    struct map_entry *slot = map_slot(&view->names, text_of(key));
    if (!slot->value)
        slot->value = NEW(struct acquaintance);
    struct acquaintance *known = slot->value;
    uint64_t fingerprint = object ? knowledge->fingerprint(object) : 0;
    if (!known->history.count || acquaintance_last(known)->fingerprint != fingerprint ||
        !acquaintance_last(known)->object != !object)
        VECTOR_PUSH(&known->history, (struct sighting){.object = object_retain(object),
                                                       .time = knowledge->api->clock->now,
                                                       .fingerprint = fingerprint});
    object_assign(&known->latest, object);
    known->revision = revision;
    known->is_hidden = false;
    return known;
}

static struct acquaintance *see_hidden(struct knowledge *knowledge, struct collection_view *view,
                                       struct object *object)
{
    struct acquaintance *known = see(knowledge, view, object->key, object, object->revision);
    known->is_hidden = true;
    return known;
}

/* It has left the subject's selection, which is also how a deletion shows. */
static void see_gone(struct knowledge *knowledge, struct collection_view *view,
                     const struct collection *collection, const char *key, int64_t revision)
{
    struct object *truth = store_get(collection, key);
    if (is_hidden(knowledge, view, truth))
        see_hidden(knowledge, view, truth);
    /* A long run would otherwise remember every pod. Only nodes matter once they are gone. */
    else if (truth || string_equal(collection->name, "nodes"))
        see(knowledge, view, key, NULL, revision);
    else
        free_acquaintance(map_remove(&view->names, text_of(key)));
}

static void on_shown(void *context, const struct request *request, enum change_type type,
                     struct object *object)
{
    struct collection_view *view = view_for(context, request);
    if (!view)
        return;
    const struct acquaintance *known = map_get(&view->names, text_of(object->key));
    if (type != CHANGE_DELETED)
        see(context, view, object->key, object, object->revision);
    else if (!known || known->revision != object->revision)
        see_gone(context, view, object->collection, object->key, object->revision);
}

static void on_listed(void *context, const struct request *request)
{
    struct collection_view *view = view_for(context, request);
    const struct listing *listing = &request->listing;
    if (!view)
        return;
    AUTO_FREE char *selectors = selectors_of(request);
    bool is_initial = !map_get(&view->listed, text_of(selectors)) &&
                      (!view->listed.count || request->arrived - view->first_asked < STARTUP);
    VECTOR_EACH (object, &listing->objects) {
        struct acquaintance *known =
            see(context, view, (*object)->key, *object, (*object)->revision);
        known->listed_at = listing->revision;
        if (is_initial)
            mark_initial(known);
    }
    if (!listing->is_last_page)
        return;
    if (is_initial)
        map_put(&view->listed, text_of(selectors), view);
    MAP_EACH (entry, &view->names) {
        const struct acquaintance *known = entry->value;
        if (known->latest && known->listed_at != listing->revision &&
            request_selects(request, known->latest))
            see_gone(context, view, request->collection, entry->key.data, listing->revision);
    }
}

/* Follows the changes of which no event will tell. */
static void on_change(void *context, const struct change *change,
                      UNUSED const struct request *request)
{
    struct knowledge *knowledge = context;
    struct object *object = change->object;
    struct collection_view *view =
        map_get(&knowledge->by_collection, text_of(object->collection->name));
    if (!view || !knowledge->counts_hidden || !view->watches.count)
        return;
    struct acquaintance *known = map_get(&view->names, text_of(object->key));
    if (known && known->latest && !known->is_hidden && is_watched(view, known->latest))
        return;
    if (change->type != CHANGE_DELETED && !is_watched(view, object))
        see_hidden(knowledge, view, object);
    else if (change->type == CHANGE_DELETED && known && known->latest)
        see_gone(knowledge, view, object->collection, object->key, object->revision);
    else if (known && known->is_hidden) /* an event is on its way, which a fault may hold back */
        free_acquaintance(map_remove(&view->names, text_of(object->key)));
}

/* After a new watch, some objects are hidden no longer, and those that a first one omits are. */
static void review_hidden(struct knowledge *knowledge, struct collection_view *view,
                          const struct collection *collection)
{
    SCOPED(object_list_free) object_list all = store_list(collection);
    VECTOR_EACH (object, &all) {
        const struct acquaintance *known = map_get(&view->names, text_of((*object)->key));
        if (!known && is_hidden(knowledge, view, *object))
            mark_initial(see_hidden(knowledge, view, *object));
        else if (known && known->is_hidden && is_watched(view, *object))
            free_acquaintance(map_remove(&view->names, text_of((*object)->key)));
    }
}

static void on_request(void *context, const struct request *request)
{
    struct knowledge *knowledge = context;
    struct collection_view *view =
        request_is(request, "watch") && !request->answer.code ? view_for(knowledge, request) : NULL;
    if (!view)
        return;
    AUTO_FREE char *key = selectors_of(request);
    if (map_get(&view->watches, text_of(key)))
        return;
    struct request *copy = request_new(knowledge->api, request->method, request->target);
    request_route(copy);
    map_put(&view->watches, text_of(key), copy);
    if (knowledge->counts_hidden)
        review_hidden(knowledge, view, request->collection);
}

void knowledge_start(struct knowledge *knowledge)
{
    static const struct observer observer = {.on_change = on_change,
                                             .on_request = on_request,
                                             .on_listed = on_listed,
                                             .on_shown = on_shown};
    fakeapi_observe(knowledge->api, &observer, knowledge);
}

void knowledge_forget(struct knowledge *knowledge)
{
    map_clear(&knowledge->by_collection, free_view);
}

void knowledge_stop(struct knowledge *knowledge)
{
    fakeapi_ignore(knowledge->api, knowledge);
    knowledge_forget(knowledge);
}

const struct acquaintance *knowledge_of(const struct knowledge *knowledge, const char *collection,
                                        const char *key)
{
    const struct collection_view *view = map_get(&knowledge->by_collection, text_of(collection));
    return view ? map_get(&view->names, text_of(key)) : NULL;
}

bool knowledge_follows(const struct knowledge *knowledge, const char *collection)
{
    return map_get(&knowledge->by_collection, text_of(collection));
}

bool knowledge_watches(const struct knowledge *knowledge, const struct object *object)
{
    const struct collection_view *view =
        map_get(&knowledge->by_collection, text_of(object->collection->name));
    return view && is_watched(view, object);
}

nanoseconds acquaintance_first_shown(const struct acquaintance *known)
{
    const struct sighting *first = acquaintance_last(known);
    while (first > known->history.items && first->object && first[-1].object &&
           text_equal(first[-1].object->uid, first->object->uid))
        first--;
    return first->time;
}

bool knowledge_matches(const struct knowledge *knowledge, const struct acquaintance *known,
                       const struct object *truth)
{
    return (known ? acquaintance_last(known)->fingerprint : 0) ==
           (truth ? knowledge->fingerprint(truth) : 0);
}

bool knowledge_is_current(const struct knowledge *knowledge, const char *collection)
{
    const struct collection_view *view = map_get(&knowledge->by_collection, text_of(collection));
    if (!view)
        return false;
    MAP_EACH (entry, &view->names) {
        const struct acquaintance *known = entry->value;
        const struct object *truth =
            store_find(&knowledge->api->store, collection, entry->key.data);
        if (truth != known->latest && !knowledge_matches(knowledge, known, truth))
            return false;
    }
    return true;
}
