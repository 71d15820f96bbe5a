/* What a write needs beyond its verb, which shows only once its object is known. */
#pragma once

#include "fakeapi/request/request.h"

/* Answers 403 if an update or an apply would create an object that the user may not create, or if
 * a role or a binding would grant what the user does not hold. `old` is NULL for a new object. */
bool auth_check_write(struct request *request, tree *object, tree *old);
