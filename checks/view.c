#include "checks/view.h"

/* Informers start together. */
#define STARTUP (5 * SECOND)

/* Most objects of a big cluster only ever have one version. */
static struct seen_object *new_seen_object(void)
{
    struct seen_object *known = NEW(struct seen_object);
    known->history.items = NEW(struct seen_version);
    known->history.capacity = 1;
    return known;
}

static void free_seen_object(void *value)
{
    struct seen_object *known = value;
    if (!known)
        return;
    VECTOR_EACH (version, &known->history)
        object_release(version->object);
    free(known->history.items);
    object_release(known->latest);
    free(known);
}

/* What the subject has of one collection. */
struct seen_collection {
    const struct collection *collection;
    struct map names;   /* by key, to seen objects */
    struct map watches; /* by selectors, to a copy of each request. One that has ended stays. */
    struct map listed;  /* a set of the selectors that it has listed with while starting */
    struct map behind;  /* a set of the names whose latest version is not the store's */
    nanoseconds first_asked;
};

static void free_watch(void *request)
{
    request_free(request);
}

static void free_collection(void *value)
{
    struct seen_collection *shown = value;
    map_clear(&shown->names, free_seen_object);
    map_clear(&shown->watches, free_watch);
    map_clear(&shown->listed, NULL);
    map_clear(&shown->behind, NULL);
    free(shown);
}

/* NULL if the request is not one to learn from. */
static struct seen_collection *collection_for(struct subject_view *view,
                                              const struct request *request)
{
    struct text collection = text_of(collection_name(request->collection));
    if (request->author != AUTHOR_SUBJECT || request_is_write(request) ||
        (view->collections && !text_in_list(collection, view->collections)))
        return NULL;
    struct map_entry *slot = map_slot(&view->by_collection, collection);
    if (!slot->value) {
        struct seen_collection *shown = slot->value = NEW(struct seen_collection);
        shown->collection = request->collection;
        shown->first_asked = request->arrived;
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

static void mark_initial(struct seen_object *known)
{
    known->history.items[0].is_initial |= known->history.count == 1;
}

static bool is_watched(const struct seen_collection *shown, const struct object *object)
{
    MAP_EACH (entry, &shown->watches)
        if (request_selects(entry->value, object))
            return true;
    return false;
}

static bool is_hidden(const struct subject_view *view, const struct seen_collection *shown,
                      const struct object *object)
{
    return view->counts_hidden && object && shown->watches.count && !is_watched(shown, object);
}

static void compare_with_store(struct seen_collection *shown, const struct seen_object *known,
                               const char *key)
{
    if (known->latest == store_get(shown->collection, key))
        map_remove(&shown->behind, text_of(key));
    else
        map_put(&shown->behind, text_of(key), shown);
}

static void outdate(const struct subject_view *view, const struct seen_object *known)
{
    if (view->on_outdated && known->history.count && seen_object_last(known)->fingerprint)
        view->on_outdated(view->context, known);
}

static void forget(struct subject_view *view, struct seen_collection *shown, const char *key)
{
    struct seen_object *known = map_get(&shown->names, text_of(key));
    if (known)
        outdate(view, known);
    map_remove(&shown->behind, text_of(key));
    free_seen_object(map_remove(&shown->names, text_of(key)));
}

static struct seen_object *see(struct subject_view *view, struct seen_collection *shown,
                               const char *key, struct object *object, int64_t revision)
{
    struct map_entry *slot = map_slot(&shown->names, text_of(key));
    if (!slot->value)
        slot->value = new_seen_object();
    struct seen_object *known = slot->value;
    uint64_t fingerprint = object ? view->fingerprint(object) : 0;
    if (!known->history.count || seen_object_last(known)->fingerprint != fingerprint ||
        !seen_object_last(known)->object != !object) {
        outdate(view, known);
        VECTOR_PUSH(&known->history,
                    (struct seen_version){.object = object_retain(object),
                                          .time = fakeapi_clock(view->api)->now,
                                          .revision = object ? object->revision : 0,
                                          .fingerprint = fingerprint});
    } else if (fingerprint) {
        object_assign(&known->history.items[known->history.count - 1].object, object);
    }
    object_assign(&known->latest, object);
    compare_with_store(shown, known, key);
    known->revision = revision;
    known->is_hidden = false;
    return known;
}

static struct seen_object *see_hidden(struct subject_view *view, struct seen_collection *shown,
                                      struct object *object)
{
    struct seen_object *known = see(view, shown, object->key, object, object->revision);
    known->is_hidden = true;
    return known;
}

/* It has left the subject's selection, which is also how a deletion shows. */
static void see_gone(struct subject_view *view, struct seen_collection *shown,
                     const struct collection *collection, const char *key, int64_t revision)
{
    struct object *truth = store_get(collection, key);
    if (is_hidden(view, shown, truth))
        see_hidden(view, shown, truth);
    /* A long run would otherwise remember every pod. Only nodes matter once they are gone. */
    else if (truth || string_equal(collection_name(collection), "nodes"))
        see(view, shown, key, NULL, revision);
    else
        forget(view, shown, key);
}

static void on_shown(void *context, const struct request *request, enum change_type type,
                     struct object *object)
{
    struct seen_collection *shown = collection_for(context, request);
    if (!shown)
        return;
    if (type != CHANGE_DELETED) {
        see(context, shown, object->key, object, object->revision);
        return;
    }
    const struct seen_object *known = map_get(&shown->names, text_of(object->key));
    if (!known || known->revision != object->revision)
        see_gone(context, shown, object->collection, object->key, object->revision);
}

static void on_listed(void *context, const struct request *request)
{
    struct seen_collection *shown = collection_for(context, request);
    const struct listing *listing = &request->listing;
    if (!shown)
        return;
    AUTO_FREE char *selectors = selectors_of(request);
    bool is_initial = !map_get(&shown->listed, text_of(selectors)) &&
                      (!shown->listed.count || request->arrived - shown->first_asked < STARTUP);
    VECTOR_EACH (object, &listing->objects) {
        struct seen_object *known =
            see(context, shown, (*object)->key, *object, (*object)->revision);
        known->listed_at = listing->revision;
        if (is_initial)
            mark_initial(known);
    }
    if (!listing->is_last_page)
        return;
    if (is_initial)
        map_put(&shown->listed, text_of(selectors), shown);
    MAP_EACH (entry, &shown->names) {
        const struct seen_object *known = entry->value;
        if (known->latest && known->listed_at != listing->revision &&
            request_selects(request, known->latest))
            see_gone(context, shown, request->collection, entry->key.data, listing->revision);
    }
}

/* Notes what the subject has yet to be shown, and follows the changes of which no event will tell.
 */
static void on_change(void *context, const struct change *change,
                      UNUSED const struct request *request)
{
    struct subject_view *view = context;
    struct object *object = change->object;
    struct seen_collection *shown =
        map_get(&view->by_collection, text_of(collection_name(object->collection)));
    struct seen_object *known = shown ? map_get(&shown->names, text_of(object->key)) : NULL;
    if (known)
        compare_with_store(shown, known, object->key);
    if (!shown || !view->counts_hidden || !shown->watches.count)
        return;
    if (known && known->latest && !known->is_hidden && is_watched(shown, known->latest))
        return;
    if (change->type != CHANGE_DELETED && !is_watched(shown, object))
        see_hidden(view, shown, object);
    else if (change->type == CHANGE_DELETED && known && known->latest)
        see_gone(view, shown, object->collection, object->key, object->revision);
    else if (known && known->is_hidden) /* an event is on its way, which a fault may hold back */
        forget(view, shown, object->key);
}

static void on_foreseen(void *context, const struct collection *collection,
                        const struct key_batch *batch)
{
    void *known[KEY_BATCH];
    map_get_batch(view_names(context, collection_name(collection)), batch, known);
    for (size_t i = 0; i < batch->count; i++)
        if (known[i])
            __builtin_prefetch(seen_object_last(known[i]));
}

/* After a new watch, some objects are hidden no longer, and those that a first one omits are. */
static void review_hidden(struct subject_view *view, struct seen_collection *shown,
                          const struct collection *collection)
{
    SCOPED(object_list_free) object_list all = store_list(collection);
    VECTOR_EACH (object, &all) {
        const struct seen_object *known = map_get(&shown->names, text_of((*object)->key));
        if (!known && is_hidden(view, shown, *object))
            mark_initial(see_hidden(view, shown, *object));
        else if (known && known->is_hidden && is_watched(shown, *object))
            forget(view, shown, (*object)->key);
    }
}

static void on_request(void *context, const struct request *request)
{
    struct subject_view *view = context;
    struct seen_collection *shown =
        request->verb == VERB_WATCH && !request->answer.code ? collection_for(view, request) : NULL;
    if (!shown)
        return;
    AUTO_FREE char *key = selectors_of(request);
    if (map_get(&shown->watches, text_of(key)))
        return;
    struct request *copy = request_new(view->api, request->method, request->target);
    request_route(copy);
    map_put(&shown->watches, text_of(key), copy);
    if (view->counts_hidden)
        review_hidden(view, shown, request->collection);
}

void view_start(struct subject_view *view)
{
    static const struct observer observer = {.on_change = on_change,
                                             .on_foreseen = on_foreseen,
                                             .on_request = on_request,
                                             .on_listed = on_listed,
                                             .on_shown = on_shown};
    fakeapi_observe(view->api, &observer, view);
}

void view_forget(struct subject_view *view)
{
    map_clear(&view->by_collection, free_collection);
}

void view_stop(struct subject_view *view)
{
    fakeapi_ignore(view->api, view);
    view_forget(view);
}

const struct seen_object *view_of(const struct subject_view *view, const char *collection,
                                  const char *key)
{
    const struct seen_collection *shown = map_get(&view->by_collection, text_of(collection));
    return shown ? map_get(&shown->names, text_of(key)) : NULL;
}

bool view_follows(const struct subject_view *view, const char *collection)
{
    return map_get(&view->by_collection, text_of(collection));
}

bool view_watches(const struct subject_view *view, const struct object *object)
{
    const struct seen_collection *shown =
        map_get(&view->by_collection, text_of(collection_name(object->collection)));
    return shown && is_watched(shown, object);
}

const struct seen_version *seen_object_at(const struct seen_object *known, nanoseconds time)
{
    const struct seen_version *version = seen_object_last(known);
    while (version > known->history.items && version->time > time)
        version--;
    return version;
}

const struct seen_version *seen_object_first(const struct seen_object *known)
{
    const struct seen_version *first = seen_object_last(known);
    while (first > known->history.items && first->object && first[-1].object &&
           text_equal(first[-1].object->uid, first->object->uid))
        first--;
    return first;
}

bool view_matches(const struct subject_view *view, const struct seen_object *known,
                  const struct object *truth)
{
    return (known ? seen_object_last(known)->fingerprint : 0) ==
           (truth ? view->fingerprint(truth) : 0);
}

const struct map *view_names(const struct subject_view *view, const char *collection)
{
    static const struct map none;
    const struct seen_collection *shown = map_get(&view->by_collection, text_of(collection));
    return shown ? &shown->names : &none;
}

void view_list_stale(const struct subject_view *view, const char *collection, seen_list *stale)
{
    const struct seen_collection *shown = map_get(&view->by_collection, text_of(collection));
    if (!shown)
        return;
    MAP_EACH (entry, &shown->behind) {
        const struct seen_object *known = map_get(&shown->names, entry->key);
        if (!view_matches(view, known, store_get(shown->collection, entry->key.data)))
            VECTOR_PUSH(stale, known);
    }
}

bool view_is_current(const struct subject_view *view, const char *collection)
{
    seen_list stale = {0};
    view_list_stale(view, collection, &stale);
    free(stale.items);
    return view_follows(view, collection) && !stale.count;
}
