#include "fakeapi/store/lookup.h"

#include "fakeapi/store/state.h"

void lookup_free(struct lookup *lookup)
{
    map_clear(&lookup->keys, NULL);
    lookup->revision = 0;
}

bool lookup_is_recent(const struct lookup *lookup, const struct collection *collection)
{
    return lookup->revision && lookup->revision >= collection->compacted;
}

static void file(struct lookup *lookup, lookup_words *words_of, const struct object *object,
                 bool is_in)
{
    SCOPED(string_list_free) string_list words = {0};
    if (object)
        words_of(object, &words);
    VECTOR_EACH (word, &words) {
        AUTO_FREE char *key = string_format("%s\n%s", *word, object->key);
        if (is_in)
            map_slot(&lookup->keys, text_of(key));
        else
            map_remove(&lookup->keys, text_of(key));
    }
}

void lookup_update(struct lookup *lookup, const struct collection *collection, lookup_words *words)
{
    if (lookup_is_recent(lookup, collection)) {
        for (const struct change *change = store_change_after(collection, lookup->revision); change;
             change = TAILQ_NEXT(change, in_collection)) {
            file(lookup, words, change->previous, false);
            file(lookup, words, change->type == CHANGE_DELETED ? NULL : change->object, true);
        }
    } else {
        lookup_free(lookup);
        STORE_EACH (each, collection)
            file(lookup, words, each.object, true);
    }
    lookup->revision = collection_revision(collection);
}

void lookup_find(const struct lookup *lookup, const struct collection *collection, const char *word,
                 const char *prefix, struct map *found)
{
    AUTO_FREE char *start = string_format("%s\n%s", word, prefix);
    MAP_EACH_UNDER (entry, &lookup->keys, start) {
        struct object *object = store_get(collection, entry->key.data + strlen(word) + 1);
        if (object)
            map_put(found, text_of(object->key), object);
    }
}
