/* Strategic merge patches and JSON Patch. Both borrow the patch, and may leave their target half
 * changed when they fail. */
#pragma once

#include "common/json/tree.h"
#include "fakeapi/schema/schema.h"

/* `target` and `patch` are objects. Where `type` is NULL or lacks a field, lists are replaced. */
bool patch_strategic(const struct type *type, tree *target, tree *patch, struct error *error);

/* RFC 6902. It may replace `*target`. */
bool patch_json(tree **target, tree *operations, struct error *error);
