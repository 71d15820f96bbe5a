#include "fakeapi/request/recorded.h"

/* The caller frees it. */
static char *identity_of(const struct object *object)
{
    return string_format("%s/%s/%.*s", object->collection->name, object->name,
                         TEXT_ARG(object->uid));
}

/* A manifest has no UID. An export of a tape has, and so have a dump of a cluster and the plans
 * that `explore` makes of a tape. A client's is thrown away. */
static bool has_brought_its_uid(const struct request *request, const struct change *change)
{
    return change->type == CHANGE_ADDED && request && request->is_internal &&
           json_get_word(buffer_text(&request->body), "metadata.uid").size;
}

void recorded_note_change(struct fakeapi *api, const struct change *change)
{
    struct text collection = text_of(change->object->collection->name);
    if (!text_is(collection, DEFINITIONS) &&
        !text_ends(collection, ".admissionregistration.k8s.io"))
        return;
    if (change->author != AUTHOR_TAPE && !has_brought_its_uid(api->serving, change))
        return;
    AUTO_FREE char *identity = identity_of(change->object);
    map_put(&api->recorded, text_of(identity), api);
}

bool recorded_has(const struct fakeapi *api, const struct object *object)
{
    AUTO_FREE char *identity = identity_of(object);
    return map_get(&api->recorded, text_of(identity));
}
