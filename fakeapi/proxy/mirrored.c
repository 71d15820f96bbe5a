#include "fakeapi/proxy/mirrored.h"

#include "fakeapi/proxy/wire.h"

struct mirrored *mirror_find(const struct mirror *mirror, const struct collection *collection)
{
    return collection ? map_get(&mirror->collections, text_of(collection->name)) : NULL;
}

struct object *mirrored_identify(const struct mirrored *mirrored, struct object *seen)
{
    struct object *stored = store_get_version(mirrored->collection, seen->key,
                                              json_get(seen->metadata, "resourceVersion"));
    return stored && text_equal(stored->uid, seen->uid) ? stored : seen;
}

static int64_t revision_at(const struct mirrored *mirrored, int64_t version)
{
    int64_t revision = mirrored->mirror->api->store.revision;
    const struct change *change;
    TAILQ_FOREACH_REVERSE(change, &mirrored->collection->changes, changes, in_collection)
    {
        if (change->object->revision <= mirrored->loaded_revision ||
            wire_version(change->object->metadata) <= version)
            break;
        revision = change->object->revision - 1;
    }
    return revision;
}

int64_t mirrored_list_revision(struct mirrored *mirrored, int64_t version, bool is_last_page)
{
    enum { MOST_UNFINISHED = 256 };
    struct text key = {(const char *)&version, sizeof version};
    int64_t *known = map_get(&mirrored->pages, key);
    if (known || is_last_page)
        return known ? *known : revision_at(mirrored, version);
    if (mirrored->pages.count >= MOST_UNFINISHED)
        map_clear(&mirrored->pages, free);
    known = NEW(int64_t);
    *known = revision_at(mirrored, version);
    map_put(&mirrored->pages, key, known);
    return *known;
}

int64_t mirrored_list(const struct mirrored *mirrored, struct request *request, int64_t revision)
{
    const struct collection *collection = mirrored->collection;
    const struct change *next =
        store_change_after(collection, MAX(revision, mirrored->loaded_revision));
    const struct change *last = next ? TAILQ_PREV(next, changes, in_collection) : NULL;
    int64_t version = mirrored->position;
    revision = mirrored->mirror->api->store.revision;
    if (next && MAX(collection->compacted, last ? last->object->revision : 0) <=
                    mirrored->loaded_revision) {
        revision = mirrored->loaded_revision;
        version = mirrored->loaded_version;
    } else if (next) {
        /* The version before the oldest change that is kept is not known. */
        revision = (last ? last : next)->object->revision;
        version = wire_version((last ? last : next)->object->metadata);
    }
    request->listing =
        (struct listing){.revision = revision, .is_first_page = true, .is_last_page = true};
    MAP_EACH (entry, &collection->entries) {
        struct object *object = store_entry_at(entry, revision);
        if (object && request_selects(request, object))
            object_list_add(&request->listing.objects, object);
    }
    return version;
}
