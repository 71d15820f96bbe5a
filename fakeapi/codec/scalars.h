/* The values of fields that have no type of their own: what each kind takes, and how Go spells it.
 */
#pragma once

#include "common/json/tree.h"
#include "fakeapi/schema/schema.h"

/* Whether `value`, which is not null, is of the field's kind. If Go would spell it in another way,
 * `*respelt` is set to a new tree of that. */
bool scalar_read(const struct field *field, tree *value, tree **respelt);

/* What the kind takes, for a message: "an integer of 32 bits". */
const char *scalar_wanted(enum value_kind kind);

/* New. NULL where the zero is null. */
tree *scalar_zero(enum value_kind kind);
bool scalar_is_zero(enum value_kind kind, const tree *value);
