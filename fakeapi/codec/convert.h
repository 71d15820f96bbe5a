/* Conversion between versions of a resource. A field carries over if it has the same name in both,
 * or if the tables do not know it. Events and HorizontalPodAutoscalers have rules of their own. */
#pragma once

#include "fakeapi/schema/catalog.h"
#include "fakeapi/store/object.h"

/* Appends `object` in the resource's version, with `kind` and `apiVersion` first. */
void convert_version(const struct schema *schema, const struct resource *resource,
                     const struct object *object, struct buffer *out);

/* The path in `object` that a field selector of the resource reads. The caller frees it. */
char *convert_selector_path(struct text api_version, const char *storage, const char *field);
