/* The admission plugins, in upstream's order. A new one is a row of the table in chain.c. */
#pragma once

#include "fakeapi/admission/attributes.h"

/* Each takes a write through the plugins, and returns whether all have let it pass. If not, one has
 * refused it and the request has its answer; or the request waits, and the same function is to be
 * called again when it no longer does. */
bool admission_mutate(struct admission *admission);
bool admission_validate(struct admission *admission);

/* Frees what it owns, and breaks off its calls. */
void admission_free(struct admission *admission);
