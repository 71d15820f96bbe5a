#include "explore/controller_workload.h"

/* A change of the spec comes with its generation, since `amend` counts none. */
static tree *relevant_fields(struct text object)
{
    static const char *const kept[] = {"labels", "annotations", "generation"};
    tree *fields = tree_parse(object);
    tree *metadata = tree_new_object();
    ARRAY_EACH (key, kept)
        tree_set(metadata, *key, tree_retain(tree_member(tree_get(fields, "metadata"), *key)));
    tree_set(fields, "metadata", metadata);
    tree_set(fields, "status", NULL);
    return fields;
}

const struct workload controller_workload = {.relevant_fields = relevant_fields,
                                             .takes_only_requests = true};
