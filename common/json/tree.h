/* Reads and changes trees by paths, which are dotted keys. json/node.h says who owns what. */
#pragma once

#include "common/base/map.h"
#include "common/json/node.h"

/* New, from a template of `json_write`. */
tree *tree_format(const char *format, ...) PRINTF(1, 2);

tree *tree_get(tree *root, const char *path);

/* "" unless the value is a string. It lasts until that value is replaced. */
const char *tree_string(tree *root, const char *path);
int64_t tree_integer(tree *root, const char *path, int64_t otherwise);

/* Adds missing parents. Setting NULL removes the member. */
void tree_set(tree *root, const char *path, tree *taken);
void tree_set_string(tree *root, const char *path, const char *string);
void tree_set_integer(tree *root, const char *path, int64_t integer);

/* Sets it only if nothing is there. */
void tree_default(tree *root, const char *path, tree *taken);

/* Makes `path` of `root` what it is in `source`, absent included. */
void tree_adopt(tree *root, const char *path, tree *source);

/* Appends to the array at `path`, which is made if need be. */
void tree_append(tree *root, const char *path, tree *taken);

/* The first element whose `key` is the string `wanted`; with "" for `key`, the string itself. */
tree *tree_find(tree *array, const char *key, const char *wanted);

/* For many calls of `tree_find` on one array, which must not change meanwhile. */
struct tree_finder {
    tree *array;
    const char *key;
    struct map elements; /* of a long array, from the first search on */
};

tree *tree_finder_get(struct tree_finder *finder, const char *wanted);
void tree_finder_free(struct tree_finder *finder);
#define TREE_FINDER(name, in, by)                                                                  \
    SCOPED(tree_finder_free) struct tree_finder name = {.array = (in), .key = (by)}

/* Removes all such elements from the array at `path`, and the array if that empties it. */
void tree_discard(tree *root, const char *path, const char *key, const char *wanted);

/* Applies a JSON Merge Patch (RFC 7386) and returns the result, new. */
tree *tree_merge_patch(tree *taken, tree *patch);
