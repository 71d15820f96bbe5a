/* Finds a collection's objects by words that they have, such as a pod's node.
 *
 * It costs a write nothing: it catches up from the history when it is asked. */
#pragma once

#include "common/base/map.h"
#include "fakeapi/store/store.h"

/* All zeros is one that has yet to be built. It is for one collection, and one `lookup_words`. */
struct lookup {
    struct map keys;  /* a set of "WORD\nKEY" */
    int64_t revision; /* that it is as of; 0 if it has not been built */
};

/* Appends the object's words to a list that owns them. */
typedef void lookup_words(const struct object *object, string_list *words);

/* Leaves it as zeros. */
void lookup_free(struct lookup *lookup);

/* Whether it can catch up without going through the whole collection. */
bool lookup_is_recent(const struct lookup *lookup, const struct collection *collection);

void lookup_update(struct lookup *lookup, const struct collection *collection, lookup_words *words);

/* After an update: adds the objects that have the word, and whose keys start with `prefix`, to a
 * map by key. They are borrowed, as from `store_get`. */
void lookup_find(const struct lookup *lookup, const struct collection *collection, const char *word,
                 const char *prefix, struct map *found);
