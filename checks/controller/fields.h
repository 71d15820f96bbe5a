/* An object as a flat list of the fields that say what it is, without those that say when and how
 * often it was written. */
#pragma once

#include "common/base/text.h"

/* What separates the parts of a path, since a key may have dots. */
#define FIELD_SEPARATOR '\t'

/* Both arguments are valid during the call. `value` is JSON. */
typedef void field_visitor(void *context, struct text path, struct text value);

/* Calls `visit` with each string, number and boolean of the object.
 *
 * 1. Versions, generations, the UID, names and managedFields are left out.
 * 2. The elements of a list share the part "[]", so their order is lost. A condition is known by
 *    its type, as "[Ready]", and has no message. In a spec, an element is known by its name, and an
 *    empty mapping is a value.
 * 3. An observedGeneration is "current" or "behind", and a deletionTimestamp is "set". */
void fields_visit(struct text object, field_visitor *visit, void *context);

/* The path with dots, for people. The caller frees it. */
char *fields_describe(struct text path);
