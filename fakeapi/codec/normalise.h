/* Rewrites JSON as an apiserver does by decoding it into a Go type and encoding it again: types are
 * checked, unknown fields dropped, defaults and zero values filled in, and keys put in order. Two
 * objects that mean the same come out as the same bytes. */
#pragma once

#include "common/json/write.h"
#include "fakeapi/schema/catalog.h"

struct normalise_options {
    bool keeps_unknown, omits_defaults;
    string_list *unknown; /* if not NULL, gains the path of each field that is dropped */
};

/* Appends `object`, which must be compact JSON, as the resource's kind and version. Of a custom
 * resource only the metadata has a type. */
bool normalise_object(const struct schema *schema, const struct resource *resource,
                      struct text object, struct normalise_options options, struct buffer *out,
                      struct error *error);

/* Appends any JSON with its keys in order. */
void normalise_untyped(struct buffer *out, struct text value);
