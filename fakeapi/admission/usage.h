/* What an object counts for against a ResourceQuota. */
#pragma once

#include "common/base/map.h"
#include "common/json/tree.h"
#include "common/kube/quantity.h"
#include "fakeapi/schema/catalog.h"

struct use {
    quantity amount;
    enum quantity_style style;
};

/* The use of a JSON string, or of NULL. */
struct use use_of(tree *quantity_string);

/* Adds a `struct use` under each name that a quota may have for it, such as "requests.cpu". The
 * caller frees them. */
void usage_measure(const struct resource *resource, tree *object, struct map *usage);

/* Whether objects of that resource count against a quota's entry of that name. */
bool usage_concerns(const struct resource *resource, struct text name);

/* Whether the object is within a ScopedResourceSelectorRequirement. */
bool usage_is_in_scope(const struct resource *resource, tree *object, tree *requirement);
