/* What server-side apply does with whole objects, part by part. */
#pragma once

#include "fakeapi/managedfields/fieldset.h"
#include "fakeapi/managedfields/shape.h"

/* Adds the paths that an applied configuration sets. Fails if it has a field that its type
 * lacks and `allows_unknown` is false, or a list whose elements cannot be told apart. */
bool fields_applied(struct shape shape, tree *configuration, bool allows_unknown, fieldset *applied,
                    struct error *error);

/* Adds the paths that are new or different in `after`, and those that only `before` has. */
void fields_compare(struct shape shape, tree *before, tree *after, fieldset *changed,
                    fieldset *removed);

/* A new tree of `live` with `configuration` laid over it. */
tree *fields_merge(struct shape shape, tree *live, tree *configuration);

/* Removes what `released` has and `kept` has not. */
void fields_prune(struct shape shape, tree *object, const fieldset *released, const fieldset *kept);
