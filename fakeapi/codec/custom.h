/* Brings a custom resource into the form that its definition's schema gives it. */
#pragma once

#include "fakeapi/schema/catalog.h"

/* Drops fields that the schema lacks and nulls that it does not allow, and fills in defaults.
 * `unknown`, if not NULL, gains the path of each field that is dropped. */
void custom_conform(const struct resource *resource, tree *object, string_list *unknown);

/* Drops what the version in which it is stored has no room for. */
void custom_prune_for_storage(const struct resource *resource, tree *object);
