#include "tools/reference/mirror.h"

#include "common/kube/names.h"

static void update(struct mirror *mirror, const char *key, struct text object)
{
    AUTO_FREE char *before = object.size
                                 ? map_put(&mirror->objects, text_of(key), text_copy(object))
                                 : map_remove(&mirror->objects, text_of(key));
    if (mirror->on_change && (before || object.size))
        mirror->on_change(mirror->context, key, text_of(before), mirror_get(mirror, key));
}

static void on_list_start(void *context)
{
    map_clear(&((struct mirror *)context)->listed, free);
}

static void on_item(void *context, struct text object)
{
    AUTO_FREE char *key = name_key_of(object);
    free(map_put(&((struct mirror *)context)->listed, text_of(key), text_copy(object)));
}

/* Applied whole, so that nothing is decided on half a list. */
static void on_list_end(void *context, UNUSED struct text version)
{
    struct mirror *mirror = context;
    MAP_EACH (entry, &mirror->objects) {
        AUTO_FREE char *key = text_copy(entry->key);
        if (!map_get(&mirror->listed, entry->key) && !mirror->misses_deletions)
            update(mirror, key, NO_TEXT);
    }
    MAP_EACH (entry, &mirror->listed)
        update(mirror, entry->key.data, text_of(entry->value));
    map_clear(&mirror->listed, free);
    mirror->has_listed = true;
    if (mirror->on_listed)
        mirror->on_listed(mirror->context);
}

static void on_event(void *mirror, struct text type, struct text object)
{
    AUTO_FREE char *key = name_key_of(object);
    update(mirror, key, text_is(type, "DELETED") ? NO_TEXT : object);
}

static bool on_failure(void *context, UNUSED const struct api_answer *answer)
{
    struct mirror *mirror = context;
    mirror->has_failed = true;
    if (mirror->on_listed)
        mirror->on_listed(mirror->context);
    return true;
}

void mirror_start(struct mirror *mirror, struct api_client *client, const char *path)
{
    static const struct reflector_events events = {.on_list_start = on_list_start,
                                                   .on_item = on_item,
                                                   .on_list_end = on_list_end,
                                                   .on_event = on_event,
                                                   .on_failure = on_failure};
    mirror->reflector = reflector_new(client, path, &events, mirror);
}
