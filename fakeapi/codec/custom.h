/* Brings a custom resource into the form that its definition's schema gives it. */
#pragma once

#include "fakeapi/schema/catalog.h"

/* Drops fields that the schema lacks and nulls that it does not allow, and fills in defaults.
 * `unknown`, if not NULL, gains the path of each field that is dropped. */
void custom_conform(const struct resource *resource, tree *object, string_list *unknown);

/* The same without the defaults. */
void custom_prune(const struct resource *resource, tree *object);

/* Drops what the version in which it is stored has no room for, and fills in that one's defaults.
 */
void custom_prune_for_storage(const struct resource *resource, tree *object);

/* What a read gives of a stored object: it has the stored version's defaults as they are now, and
 * only the fields that both versions have. */
void custom_conform_as_read(const struct resource *resource, tree *object);

/* Whether that would change nothing in an object that was written in the resource's version. */
static inline bool custom_is_read_as_stored(const struct resource *resource, int64_t revision)
{
    return resource->stored_schema ? resource->has_conversion_webhook
                                   : revision >= resource->defined_at;
}

/* Whether a value of this schema has fields that would be dropped. */
bool custom_has_unknown(tree *schema, tree *value);
