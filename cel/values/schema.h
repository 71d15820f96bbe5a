/* The CEL type that Kubernetes gives to the values of an OpenAPI schema. */
#pragma once

#include "cel/values/type.h"

/* The largest request, from which follow the sizes that a schema leaves open. */
enum { CEL_LARGEST_REQUEST = 3 * 1024 * 1024 };

/* The type borrows `schema`. A resource also has `apiVersion`, `kind`, `metadata.name` and
 * `metadata.generateName`. The result `is_hidden` if the schema does not say enough for a type. */
const struct cel_type *cel_type_of_schema(struct cel_arena *arena, tree *schema, bool is_resource);

/* Whether CEL keeps this word for itself. */
bool cel_is_reserved(struct text word);

/* Appends the name by which an expression selects a key: "a__dash__b" for "a-b". */
void cel_escape(struct buffer *out, struct text key);
