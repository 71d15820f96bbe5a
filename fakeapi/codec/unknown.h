/* The members of an object that no release's tables know, as a newer cluster's tape has them. */
#pragma once

#include "common/json/tree.h"
#include "fakeapi/schema/schema.h"

/* Copies those of `from`, which is of that type, to the same places in `to`, where `to` has their
 * parents. `fields` is NULL, or gains the path of each, copied or not. */
void unknown_carry(const struct type *type, tree *from, tree *to, string_list *fields);
