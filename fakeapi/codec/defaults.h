/* The defaults of fixtures/api/defaults.txt, some of which depend on a field's siblings. */
#pragma once

#include "common/json/tree.h"
#include "fakeapi/schema/schema.h"

/* New, or NULL if there is none. `parent` must be as it was given, without its other defaults.
 * Unless `type` is NULL, the members that it lacks are about to be dropped, and do not count. */
tree *default_of(const struct field *field, tree *parent, const struct type *type);
