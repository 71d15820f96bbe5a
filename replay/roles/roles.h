/* The roles that a subject can have. A new one is a row in roles.c. */
#pragma once

#include "replay/engine/role.h"

extern const struct role scheduler_role, gc_role, controller_role;

/* Ends with NULL. */
extern const struct role *const all_roles[];

/* Appends their names, each with a comma after it. With `for_tapes`, only those that `--as` takes.
 */
void roles_list(struct buffer *out, bool for_tapes);

/* NULL, with the error set, unless the name is in that list. */
const struct role *roles_find(struct text name, bool for_tapes, struct error *error);
