/* `matches`: whether a stored object has a given part. */
#pragma once

#include "common/json/tree.h"
#include "scenario/reading.h"

/* Fails if the node has a field that the type lacks. Both may be NULL. */
bool matching_check_fields(const struct reading *reading, const struct yaml *node,
                           const struct type *type);

/* `*part` is new, or stays NULL if `node` is. */
bool matching_read(const struct reading *reading, const struct yaml *node,
                   const struct resource *resource, tree **part);

/* `part` may be NULL, which every object has. */
bool matching_holds(tree *part, const struct resource *resource, const struct object *object);

/* Appends the part as JSON, without the values of a Secret. */
void matching_describe(tree *part, const struct resource *resource, struct buffer *out);

/* The same for what the object has in the places that the part names. */
void matching_describe_actual(tree *part, const struct resource *resource,
                              const struct object *object, struct buffer *out);
