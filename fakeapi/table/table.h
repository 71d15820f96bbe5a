/* Objects as the rows of a Table, which is what `kubectl get` asks for. */
#pragma once

#include "fakeapi/codec/render.h"

/* Appends a Table of `count` objects. `metadata` is the JSON of a ListMeta. */
void table_write(const struct view *view, struct text metadata, const struct object *const *objects,
                 size_t count, struct buffer *out);
