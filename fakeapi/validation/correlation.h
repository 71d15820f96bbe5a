/* Pairs the parts of a custom resource with those of the object that it replaces. Members pair by
 * name, and the elements of a keyed list by key. Those of other lists have no pair. */
#pragma once

#include "common/base/map.h"
#include "common/json/tree.h"

/* A value with its schema. All are borrowed. */
struct correlation {
    tree *schema, *value, *old;
    bool is_paired; /* `old` may be NULL even so, for a null */
    enum { CHANGE_UNKNOWN, CHANGE_NONE, CHANGE_SOME } change;
    struct map old_elements; /* by key; filled when the first is needed */
};

void correlation_free(struct correlation *self);
#define AUTO_CORRELATION SCOPED(correlation_free) struct correlation

/* Its `schema` is NULL if the member has none. */
struct correlation correlation_of_member(const struct correlation *self, const char *key);
struct correlation correlation_of_element(struct correlation *self, size_t index);

/* Whether it has a pair that is equal to it, but for the order of keyed lists. As in Kubernetes,
 * what holds a member that has no schema counts as changed. */
bool correlation_is_unchanged(struct correlation *self);

/* A new tree of what must be unique about an element of a set or a keyed list. */
tree *correlation_identity(tree *list_schema, tree *element);

/* Whether a schema has `true` under this key. */
static inline bool schema_says(tree *schema, const char *key)
{
    return tree_as_bool(tree_member(schema, key));
}

/* Whether a schema's x-kubernetes-list-type is one of the comma-separated `types`. */
static inline bool schema_lists_as(tree *schema, const char *types)
{
    return text_in_list(text_of(tree_string(schema, "x-kubernetes-list-type")), types);
}
