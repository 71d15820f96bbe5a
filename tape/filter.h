/* What a user wants of a cluster, or of a tape. */
#pragma once

#include "common/kube/discovery.h"

/* Each may be NULL. All but the last are comma-separated. */
struct object_filter {
    const char *resources, *excluded;
    const char *namespaces; /* what is in no namespace is taken too */
    const char *labels;     /* a selector */
};

/* Names a mistake that can be told without knowing the resources. */
bool filter_check(const struct object_filter *filter, struct error *error);

/* Names a word for a resource that is none of these. */
bool filter_check_resources(const struct object_filter *filter, const struct discovered *resources,
                            size_t count, struct error *error);

bool filter_wants(const struct object_filter *filter, struct discovered resource);

/* NULL for namespaces and resource definitions, without which the rest cannot be served. */
const char *filter_labels_for(const struct object_filter *filter, struct discovered resource);

/* Appends the options that say it: nothing for one that takes all. */
void filter_describe(const struct object_filter *filter, struct buffer *out);
