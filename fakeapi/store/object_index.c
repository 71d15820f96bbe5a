#include "fakeapi/store/object_index.h"

static char *index_key(struct text group, struct text uid)
{
    return string_format("%.*s/%.*s", TEXT_ARG(group), TEXT_ARG(uid));
}

void index_put(struct map *index, struct text group, struct object *object)
{
    AUTO_FREE char *key = index_key(group, object->uid);
    object_release(map_put(index, text_of(key), object_retain(object)));
}

void index_remove(struct map *index, struct text group, const struct object *object)
{
    AUTO_FREE char *key = index_key(group, object->uid);
    object_release(map_remove(index, text_of(key)));
}

char *index_prefix(struct text group)
{
    return index_key(group, NO_TEXT);
}

object_list index_list(const struct map *index, struct text group)
{
    AUTO_FREE char *prefix = index_prefix(group);
    object_list objects = {0};
    MAP_EACH_UNDER (entry, index, prefix)
        object_list_add(&objects, entry->value);
    return objects;
}
