#include "fakeapi/proxy/overlay.h"

#include "common/json/write.h"
#include "fakeapi/proxy/wire.h"

#include <inttypes.h>

/* A change of our own has no version in the cluster. It takes that of the last real one, from which
 * a client can resume. Informers pass over an update whose version they have, so leading zeros,
 * which a server ignores, tell one from the next. */
static char *stamp(void *context, const struct collection *collection, struct text json,
                   bool is_deletion)
{
    enum { WIDEST = 40 };
    const struct mirror *mirror = context;
    const struct mirrored *mirrored = mirror_find(mirror, collection);
    struct text own = json_get(json, "metadata.resourceVersion");
    if (!mirrored || mirror->applying == mirrored)
        return text_copy(own);
    AUTO_OBJECT *object = object_new_as((struct collection *)collection, json, 0, own, true);
    const struct object *before = is_deletion ? NULL : store_get(collection, object->key);
    bool is_taken = before && wire_version(before->metadata) == mirrored->position;
    size_t width = is_taken ? json_get_word(before->metadata, "resourceVersion").size + 1 : 0;
    return string_format("\"%0*" PRId64 "\"", (int)(width % WIDEST), mirrored->position);
}

static void on_change(void *context, const struct change *change,
                      UNUSED const struct request *request)
{
    struct mirror *mirror = context;
    const struct object *object = change->object;
    struct mirrored *mirrored = mirror_find(mirror, object->collection);
    if (!mirrored || mirror->applying == mirrored)
        return;
    struct map_entry *slot = map_slot(&mirrored->overlay, text_of(object->key));
    if (!slot->value) {
        struct text uid = change->previous ? change->previous->uid : NO_TEXT;
        struct overlay_entry *entry = NEW(struct overlay_entry);
        *entry = (struct overlay_entry){.uid = text_copy(uid), .since = object->revision};
        slot->value = entry;
        if (uid.size)
            map_put(&mirrored->hidden, uid, mirrored);
    }
    mirror->events->on_overlay_change(mirror->context, mirrored, change);
}

void overlay_start(struct mirror *mirror)
{
    static const struct observer observer = {.on_change = on_change};
    mirror->api->store.stamp = stamp;
    mirror->api->store.stamp_context = mirror;
    fakeapi_observe(mirror->api, &observer, mirror);
}

static void free_entry(void *entry)
{
    free(((struct overlay_entry *)entry)->uid);
    free(entry);
}

void overlay_clear(struct mirrored *mirrored)
{
    map_clear(&mirrored->overlay, free_entry);
    map_clear(&mirrored->hidden, NULL);
}

void overlay_lift(struct mirrored *mirrored, const char *key)
{
    struct object *overlaid = store_get(mirrored->collection, key);
    if (overlaid)
        store_remove(&mirrored->mirror->api->store, overlaid, NO_TEXT, AUTHOR_CLUSTER);
    free_entry(map_remove(&mirrored->overlay, text_of(key)));
}

/* A node that came back has the same kubelet, and the same operators. A pod that came back is
 * another pod, of which the old one's life says nothing. */
static void follow_real_node(struct mirrored *mirrored, const struct object *real)
{
    static const char *const kept[] = {"metadata.uid", "metadata.creationTimestamp"};
    const struct object *overlaid = store_get(mirrored->collection, real->key);
    if (!overlaid || wire_version(real->metadata) <= wire_version(overlaid->metadata))
        return;
    AUTO_BUFFER json = {0};
    buffer_append(&json, real->json);
    ARRAY_EACH (path, kept)
        json_edit(&json, *path, json_get(overlaid->json, *path));
    mirrored->position = MAX(mirrored->position, wire_version(real->metadata));
    store_put(&mirrored->mirror->api->store, mirrored->collection, buffer_text(&json), true,
              AUTHOR_CLUSTER);
}

bool overlay_absorb(struct mirrored *mirrored, const struct object *real, bool is_deletion)
{
    const struct overlay_entry *entry = map_get(&mirrored->overlay, text_of(real->key));
    if (!entry)
        return false;
    bool is_behind = text_is(real->uid, entry->uid);
    if (is_deletion || !is_behind)
        overlay_lift(mirrored, real->key);
    else if (string_equal(mirrored->collection->name, "nodes"))
        follow_real_node(mirrored, real);
    return is_behind;
}
