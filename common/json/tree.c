#include "common/json/tree.h"

tree *tree_format(const char *format, ...)
{
    AUTO_BUFFER json = {0};
    va_list arguments;
    va_start(arguments, format);
    json_vwrite(&json, format, arguments);
    va_end(arguments);
    return tree_parse(buffer_text(&json));
}

/* The first key of a path, which is left at the rest. */
static struct text take_key(const char **path)
{
    struct text key = {*path, (size_t)(strchrnul(*path, '.') - *path)};
    *path += key.size + (key.data[key.size] == '.');
    return key;
}

tree *tree_get(tree *root, const char *path)
{
    while (root && *path)
        root = tree_member_at(root, take_key(&path));
    return root;
}

const char *tree_string(tree *root, const char *path)
{
    tree *node = tree_get(root, path);
    if (!tree_is_string(node))
        return "";
    /* Cut short at a NUL, a bad name would pass for a good one. */
    const char *string = tree_as_string(node);
    return strlen(string) == tree_as_text(node).size ? string : "(text with a NUL)";
}

int64_t tree_integer(tree *root, const char *path, int64_t otherwise)
{
    tree *node = tree_get(root, path);
    return tree_kind(node) == TREE_INTEGER ? tree_as_integer(node) : otherwise;
}

void tree_set(tree *root, const char *path, tree *taken)
{
    struct text key = take_key(&path);
    if (!tree_is_object(root)) {
        tree_release(taken);
    } else if (key.data[key.size]) {
        tree *parent = tree_member_at(root, key);
        if (taken && !tree_is_object(parent))
            parent = tree_put_at(root, key, tree_new_object())->value;
        tree_set(parent, path, taken);
    } else if (taken) {
        tree_put_at(root, key, taken);
    } else {
        tree_remove_at(root, key);
    }
}

void tree_set_string(tree *root, const char *path, const char *string)
{
    tree_set(root, path, tree_new_string(string));
}

void tree_set_integer(tree *root, const char *path, int64_t integer)
{
    tree_set(root, path, tree_new_integer(integer));
}

void tree_default(tree *root, const char *path, tree *taken)
{
    if (tree_get(root, path))
        tree_release(taken);
    else
        tree_set(root, path, taken);
}

void tree_adopt(tree *root, const char *path, tree *source)
{
    tree *value = tree_get(source, path);
    if (!value || !tree_equal(value, tree_get(root, path)))
        tree_set(root, path, tree_copy(value));
}

void tree_append(tree *root, const char *path, tree *taken)
{
    if (!tree_is_array(tree_get(root, path)))
        tree_set(root, path, tree_new_array());
    tree_push(tree_get(root, path), taken);
}

tree *tree_find(tree *array, const char *key, const char *wanted)
{
    TREE_ELEMENTS (element, array)
        if (string_equal(tree_string(element, key), wanted))
            return element;
    return NULL;
}

tree *tree_finder_get(struct tree_finder *finder, const char *wanted)
{
    enum { SHORT = 8 };
    size_t length = tree_length(finder->array);
    if (length <= SHORT)
        return tree_find(finder->array, finder->key, wanted);
    for (size_t i = finder->elements.count ? 0 : length; i--;) {
        tree *element = tree_element(finder->array, i);
        map_put(&finder->elements, text_of(tree_string(element, finder->key)), element);
    }
    return map_get(&finder->elements, text_of(wanted));
}

void tree_finder_free(struct tree_finder *finder)
{
    map_clear(&finder->elements, NULL);
}

void tree_discard(tree *root, const char *path, const char *key, const char *wanted)
{
    tree *array = tree_get(root, path);
    for (size_t i = tree_length(array); i--;)
        if (string_equal(tree_string(tree_element(array, i), key), wanted))
            tree_remove_element(array, i);
    if (!tree_length(array))
        tree_set(root, path, NULL);
}

tree *tree_merge_patch(tree *taken, tree *patch)
{
    if (!tree_is_object(patch) || !tree_is_object(taken)) {
        tree_release(taken);
        if (!tree_is_object(patch))
            return tree_copy(patch);
        taken = tree_new_object();
    }
    TREE_MEMBERS (key, change, patch) {
        if (change)
            tree_put(taken, key, tree_merge_patch(tree_retain(tree_member(taken, key)), change));
        else
            tree_remove(taken, key);
    }
    return taken;
}
