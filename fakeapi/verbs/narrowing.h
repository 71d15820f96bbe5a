/* Spares a list whose field selector names one object or one node from going through all. */
#pragma once

#include "fakeapi/request/request.h"

/* Adds all that the request may select at its listing's revision to a map by key, which borrows
 * them. Returns false, and adds nothing, if it has no quick way to find them. */
bool narrow_listing(const struct request *request, struct map *found);
