/* What a container may refer to: its pod's fields, volumes and claims. */
#pragma once

#include "fakeapi/validation/validator.h"

part_check check_field_reference, check_resource_reference;

/* What a container's pod offers it. The maps are by name, and hold trees. */
struct pod_parts {
    tree *spec;
    struct map volumes; /* only those with which nothing is wrong */
    struct map claims;
};

/* With the validator's path at the container. */
void validate_container(struct validator *self, tree *container, const struct pod_parts *pod);
