/* json-c trees, for an object while it is being changed. NULL is JSON's null, and also "absent".
 *
 * Paths are dotted keys. A tree passed in is borrowed unless its parameter is named `taken`. One
 * returned is borrowed from its parent unless the comment says "new": then the caller releases it.
 */
#pragma once

#include "common/json/write.h"

#include <json-c/json.h>

typedef struct json_object tree;

static inline void tree_release(tree **variable)
{
    json_object_put(*variable);
}
#define AUTO_TREE SCOPED(tree_release) tree

/* New, from valid JSON, from a template of `json_write`, and from another tree. The JSON must have
 * no space in front, and is not checked: `json_validate` sees to both. No text gives NULL. */
tree *tree_parse(struct text json);
tree *tree_format(const char *format, ...) PRINTF(1, 2);
tree *tree_copy(tree *source);

/* New: a leaf that prints as this JSON. Each object of a tree costs about a kilobyte, which is
 * wasted on a value that nothing will look into. */
tree *tree_seal(const char *json);

void tree_print(struct buffer *out, tree *node);

static inline bool tree_is_object(const tree *node)
{
    return json_object_is_type(node, json_type_object);
}

static inline bool tree_is_array(const tree *node)
{
    return json_object_is_type(node, json_type_array);
}

/* The number of elements of an array; 0 for anything else. */
size_t tree_length(const tree *node);

#define TREE_ELEMENTS(element, array)                                                              \
    for (size_t element##_index = 0, element##_once = 1;                                           \
         element##_once && element##_index < tree_length(array); element##_index++)                \
        for (tree *element =                                                                       \
                 (element##_once = 0, json_object_array_get_idx(array, element##_index));          \
             !element##_once; element##_once = 1)

/* `object` must be one. The body may remove the current member. */
#define TREE_MEMBERS(key, value, object) json_object_object_foreach(object, key, value)

/* The value under one key, which may hold dots. */
tree *tree_member(const tree *node, const char *key);
tree *tree_member_at(const tree *node, struct text key);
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

/* Removes all such elements from the array at `path`, and the array if that empties it. */
void tree_discard(tree *root, const char *path, const char *key, const char *wanted);

/* Applies a JSON Merge Patch (RFC 7386) and returns the result, new. */
tree *tree_merge_patch(tree *taken, tree *patch);
