/* The documents of a file or a folder, as JSON. */
#pragma once

#include "common/base/error.h"
#include "common/base/text.h"

struct manifest {
    char *json;
    size_t file; /* counted from 0, in the order of their names */
};
typedef VECTOR(struct manifest) manifest_list;
void manifest_list_free(manifest_list *manifests);

/* Adds them, with each list of objects taken apart. Fails if there is none. */
bool manifests_read(const char *path, manifest_list *manifests, struct error *error);

/* Whether other objects may need it to exist first. */
bool manifest_is_foundation(const struct manifest *manifest);

/* Whether it sets a cluster up, and is no work for a controller. */
bool manifest_is_setting(const struct manifest *manifest);
