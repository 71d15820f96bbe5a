/* Old versions of objects that are seldom wanted, kept compressed. */
#pragma once

#include "fakeapi/store/object.h"

/* All zeros is an empty one. */
struct pack {
    VECTOR(struct text) frames; /* of zstd, each with many objects */
    struct buffer loose;        /* those that are too few for a frame yet */
};

/* Copies the object, whose resourceVersion is its revision. */
void pack_add(struct pack *pack, const struct object *object);

/* Adds a new copy of each object to the list. */
void pack_list(const struct pack *pack, object_list *objects);

void pack_free(struct pack *pack);
