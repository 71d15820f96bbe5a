/* Finds which of many objects another one may mention, in one pass over its JSON. */
#pragma once

#include "fakeapi/store/object.h"

/* `wanted` is borrowed. */
struct mentions *mentions_new(const object_list *wanted);
void mentions_free(struct mentions *self);

/* Calls `is_settled` at least for each wanted object whose UID is anywhere in `other`, or whose
 * name ends one of its strings, as all of it or after a slash. Its own name does not count. An
 * object for which that returns true may be left out from then on. */
void mentions_visit(struct mentions *self, const struct object *other,
                    bool (*is_settled)(void *context, struct object *object), void *context);
