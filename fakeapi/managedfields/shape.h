/* How server-side apply sees a value: as one whole, or as parts that have owners of their own. A
 * shape comes from the type tables, from a custom resource's schema, or failing both from the
 * value.
 */
#pragma once

#include "fakeapi/schema/catalog.h"

/* It borrows from the catalog, and must not be kept across a change to a definition. */
struct shape {
    const struct field *field; /* that holds a built-in value */
    bool is_element;           /* of the field's list or map */
    const struct type *type;   /* of a built-in message */
    tree *schema;              /* of a custom value */
    const struct type *metadata;
    bool is_resource; /* a custom one, whose metadata has the usual type */
    bool is_declared; /* a field with a name of its own, not an entry of a map */
    bool is_unknown;  /* its parent has no room for it */
};

enum layout { LAYOUT_WHOLE, LAYOUT_MEMBERS, LAYOUT_ELEMENTS };

struct shape shape_of(const struct schema *schema, const struct resource *resource);
struct shape shape_member(struct shape parent, const char *key);
struct shape shape_element(struct shape list);
enum layout shape_layout(struct shape shape, tree *value);

/* The step to an element of a list, as FieldsV1 spells it: k:{"name":"a"} or v:"a". The caller
 * frees it. NULL if the element lacks its keys. */
char *shape_step(struct shape list, tree *element);
