#include "replay/checks/knowledge.h"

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

static void free_names(void *names)
{
    map_clear(names, free_acquaintance);
    free(names);
}

/* NULL if the request is not one to learn from. */
static struct map *names_for(struct knowledge *knowledge, const struct request *request)
{
    struct text collection = text_of(request->collection->name);
    if (request->author != AUTHOR_SUBJECT || request_is_write(request) ||
        (knowledge->collections && !text_in_list(collection, knowledge->collections)))
        return NULL;
    struct map_entry *slot = map_slot(&knowledge->by_collection, collection);
    if (!slot->value)
        slot->value = NEW(struct map);
    return slot->value;
}

static struct acquaintance *see(struct knowledge *knowledge, struct map *names, const char *key,
                                struct object *object, int64_t revision)
{
    struct map_entry *slot = map_slot(names, text_of(key));
    if (!slot->value)
        slot->value = NEW(struct acquaintance);
    struct acquaintance *known = slot->value;
    uint64_t fingerprint = object ? knowledge->fingerprint(object) : 0;
    if (!known->history.count || acquaintance_last(known)->fingerprint != fingerprint ||
        !acquaintance_last(known)->object != !object)
        VECTOR_PUSH(&known->history, (struct sighting){object_retain(object),
                                                       knowledge->api->clock->now, fingerprint});
    object_assign(&known->latest, object);
    known->revision = revision;
    return known;
}

static void see_gone(struct knowledge *knowledge, struct map *names,
                     const struct collection *collection, const char *key, int64_t revision)
{
    /* A long run would otherwise remember every pod. Only nodes matter once they are gone. */
    if (string_equal(collection->name, "nodes") || store_get(collection, key))
        see(knowledge, names, key, NULL, revision);
    else
        free_acquaintance(map_remove(names, text_of(key)));
}

static void on_shown(void *context, const struct request *request, enum change_type type,
                     struct object *object)
{
    struct map *names = names_for(context, request);
    if (!names)
        return;
    const struct acquaintance *known = map_get(names, text_of(object->key));
    if (type != CHANGE_DELETED)
        see(context, names, object->key, object, object->revision);
    else if (!known || known->revision != object->revision)
        see_gone(context, names, object->collection, object->key, object->revision);
}

static void on_listed(void *context, const struct request *request)
{
    struct map *names = names_for(context, request);
    const struct listing *listing = &request->listing;
    if (!names)
        return;
    VECTOR_EACH (object, &listing->objects)
        see(context, names, (*object)->key, *object, (*object)->revision)->listed_at =
            listing->revision;
    if (!listing->is_last_page)
        return;
    MAP_EACH (entry, names) {
        const struct acquaintance *known = entry->value;
        if (known->latest && known->listed_at != listing->revision &&
            request_selects(request, known->latest))
            see_gone(context, names, request->collection, entry->key.data, listing->revision);
    }
}

void knowledge_start(struct knowledge *knowledge)
{
    static const struct observer observer = {.on_listed = on_listed, .on_shown = on_shown};
    fakeapi_observe(knowledge->api, &observer, knowledge);
}

void knowledge_forget(struct knowledge *knowledge)
{
    map_clear(&knowledge->by_collection, free_names);
}

void knowledge_stop(struct knowledge *knowledge)
{
    fakeapi_ignore(knowledge->api, knowledge);
    knowledge_forget(knowledge);
}

const struct acquaintance *knowledge_of(const struct knowledge *knowledge, const char *collection,
                                        const char *key)
{
    const struct map *names = map_get(&knowledge->by_collection, text_of(collection));
    return names ? map_get(names, text_of(key)) : NULL;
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
    const struct map *names = map_get(&knowledge->by_collection, text_of(collection));
    if (!names)
        return false;
    MAP_EACH (entry, names) {
        const struct acquaintance *known = entry->value;
        const struct object *truth =
            store_find(&knowledge->api->store, collection, entry->key.data);
        if (truth != known->latest && !knowledge_matches(knowledge, known, truth))
            return false;
    }
    return true;
}
