/* The roles that a subject can have. A new one is a row in roles.c. */
#pragma once

#include "replay/engine/role.h"

extern const struct role scheduler_role, gc_role, controller_role;

/* Ends with NULL. */
extern const struct role *const all_roles[];

/* Appends their names, each with a comma after it. */
void roles_list(struct buffer *out);

/* NULL, with the error set, if there is none of that name. */
const struct role *roles_find(struct text name, struct error *error);
