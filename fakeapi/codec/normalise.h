/* Rewrites an object as an apiserver does by decoding it into a Go type and encoding it again:
 * types are checked, unknown fields dropped, defaults and zero values filled in, and keys put in
 * order. Two objects that mean the same come out as the same bytes.
 *
 * Each container is left with its type as its form (json/node.h). So to normalise a tree again
 * costs only as much as has changed in it. */
#pragma once

#include "common/json/tree.h"
#include "fakeapi/schema/catalog.h"

struct normalise_options {
    bool keeps_unknown, omits_defaults;
    string_list *unknown; /* if not NULL, gains the path of each field that is dropped */
};

/* Makes `object` one of the resource's kind and version, in place. Of a custom resource only the
 * metadata has a type. After a failure it is only partly done. */
bool normalise_tree(const struct schema *schema, const struct resource *resource, tree *object,
                    struct normalise_options options, struct error *error);

/* Each appends the result: of a tree, which is left as it is, and of compact JSON. */
bool normalise_print(const struct schema *schema, const struct resource *resource, tree *object,
                     struct normalise_options options, struct buffer *out, struct error *error);
bool normalise_object(const struct schema *schema, const struct resource *resource,
                      struct text object, struct normalise_options options, struct buffer *out,
                      struct error *error);

/* Puts the keys of any value in order, at every level. */
void normalise_untyped(tree *value);

/* Each says that a container is normal already: an object that was stored with the default options,
 * and a value whose keys are in order. */
void normalise_vouch(const struct resource *resource, tree *object);
void normalise_vouch_untyped(tree *value);
