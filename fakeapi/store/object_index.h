/* Objects by something that they share, such as an owner or a node.
 *
 * An index holds a reference to each object, under "GROUP/UID". Free it with `map_clear` and
 * `object_release_value`. */
#pragma once

#include "common/base/map.h"
#include "fakeapi/store/object.h"

void index_put(struct map *index, struct text group, struct object *object);
void index_remove(struct map *index, struct text group, const struct object *object);

/* The caller frees the list. */
object_list index_list(const struct map *index, struct text group);

/* A group's entries are those under this, for whoever wants only the first few. The caller frees
 * it. */
char *index_prefix(struct text group);
