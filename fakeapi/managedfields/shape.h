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
struct shape shape_member(struct shape parent, struct text key);
struct shape shape_element(struct shape list);
enum layout shape_layout(struct shape shape, tree *value);

/* The keys that tell a list's elements apart, in order. A set has none. */
typedef VECTOR(struct text) list_keys;
list_keys shape_keys(struct shape list);

static inline void list_keys_free(list_keys *keys)
{
    free(keys->items);
}
#define AUTO_KEYS SCOPED(list_keys_free) list_keys

/* Appends the step to an element of a list, as FieldsV1 spells it: k:{"name":"a"} or v:"a". Returns
 * false if the element lacks all its keys. */
bool shape_write_step(struct shape list, const list_keys *keys, tree *element, struct buffer *out);
