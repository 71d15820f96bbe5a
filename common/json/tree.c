#include "common/json/tree.h"

/* For the values that json-c has rules of its own for. */
static tree *parse_by_library(struct text json)
{
    /* The tokener allocates for every level at once, and a short text cannot have many. */
    int depth = (int)MIN(json.size / 2, JSON_DEEPEST) + 8;
    struct json_tokener *tokener = memory_check(json_tokener_new_ex(depth));
    tree *node = json_tokener_parse_ex(tokener, json.data, (int)json.size);
    /* A number or a word is complete only once something follows it. */
    if (json_tokener_get_error(tokener) == json_tokener_continue)
        node = json_tokener_parse_ex(tokener, " ", 1);
    json_tokener_free(tokener);
    return node;
}

static tree *parse_object(struct text json)
{
    tree *object = memory_check(json_object_new_object());
    AUTO_BUFFER key = {0};
    JSON_MEMBERS (member, json) {
        buffer_truncate(&key, 0);
        json_unquote(&key, (struct text){member.key.data - 1, member.key.size + 2});
        json_object_object_add(object, key.data, tree_parse(member.value));
    }
    return object;
}

static tree *parse_array(struct text json)
{
    tree *array = memory_check(json_object_new_array_ext(4));
    JSON_ELEMENTS (element, json)
        json_object_array_add(array, tree_parse(element.value));
    return array;
}

static tree *parse_string(struct text json)
{
    AUTO_BUFFER plain = {0};
    struct text word = json_word(json);
    if (memchr(word.data, '\\', word.size)) {
        json_unquote(&plain, json);
        word = buffer_text(&plain);
    }
    return memory_check(json_object_new_string_len(word.data, (int)word.size));
}

/* The scanner builds a tree in about half the time that json-c's tokener takes. */
tree *tree_parse(struct text json)
{
    int64_t integer;
    switch (json_kind(json)) {
    case JSON_OBJECT:
        return parse_object(json);
    case JSON_ARRAY:
        return parse_array(json);
    case JSON_STRING:
        return parse_string(json);
    case JSON_BOOL:
        return memory_check(json_object_new_boolean(text_is(json, "true")));
    case JSON_NUMBER:
        return text_to_integer(json, &integer) ? memory_check(json_object_new_int64(integer))
                                               : parse_by_library(json);
    default:
        return NULL;
    }
}

tree *tree_format(const char *format, ...)
{
    AUTO_BUFFER json = {0};
    va_list arguments;
    va_start(arguments, format);
    json_vwrite(&json, format, arguments);
    va_end(arguments);
    return tree_parse(buffer_text(&json));
}

tree *tree_seal(const char *json)
{
    /* json-c lets a number carry the text that it is printed and copied as. */
    return memory_check(json_object_new_double_s(0, json));
}

tree *tree_copy(tree *source)
{
    tree *copy = NULL;
    if (source)
        json_object_deep_copy(source, &copy, NULL);
    return source ? memory_check(copy) : NULL;
}

void tree_print(struct buffer *out, tree *node)
{
    if (tree_is_object(node)) {
        buffer_put(out, '{');
        TREE_MEMBERS (key, value, node) {
            json_comma(out);
            json_quote(out, text_of(key));
            buffer_put(out, ':');
            tree_print(out, value);
        }
        buffer_put(out, '}');
    } else if (tree_is_array(node)) {
        buffer_put(out, '[');
        TREE_ELEMENTS (element, node) {
            json_comma(out);
            tree_print(out, element);
        }
        buffer_put(out, ']');
    } else if (json_object_is_type(node, json_type_string)) {
        size_t size = (size_t)json_object_get_string_len(node);
        json_quote(out, (struct text){json_object_get_string(node), size});
    } else {
        buffer_add(out, json_object_to_json_string_ext(node, JSON_C_TO_STRING_PLAIN));
    }
}

size_t tree_length(const tree *node)
{
    return tree_is_array(node) ? json_object_array_length(node) : 0;
}

tree *tree_member(const tree *node, const char *key)
{
    return tree_is_object(node) ? json_object_object_get(node, key) : NULL;
}

tree *tree_member_at(const tree *node, struct text key)
{
    char room[64];
    if (key.size >= sizeof room) {
        AUTO_FREE char *copy = text_copy(key);
        return tree_member(node, copy);
    }
    memcpy(room, key.data, key.size);
    room[key.size] = '\0';
    return tree_member(node, room);
}

tree *tree_get(tree *root, const char *path)
{
    TEXT_EACH (step, text_of(path), '.')
        root = root ? tree_member_at(root, step) : NULL;
    return root;
}

const char *tree_string(tree *root, const char *path)
{
    tree *node = tree_get(root, path);
    if (!json_object_is_type(node, json_type_string))
        return "";
    /* Cut short at a NUL, a bad name would pass for a good one. */
    const char *string = json_object_get_string(node);
    return strlen(string) == (size_t)json_object_get_string_len(node) ? string
                                                                      : "(text with a NUL)";
}

int64_t tree_integer(tree *root, const char *path, int64_t otherwise)
{
    tree *node = tree_get(root, path);
    return json_object_is_type(node, json_type_int) ? json_object_get_int64(node) : otherwise;
}

void tree_set(tree *root, const char *path, tree *taken)
{
    const char *dot = strchr(path, '.');
    if (!tree_is_object(root)) {
        json_object_put(taken);
    } else if (dot) {
        AUTO_FREE char *key = text_copy((struct text){path, (size_t)(dot - path)});
        if (taken && !tree_is_object(tree_member(root, key)))
            json_object_object_add(root, key, json_object_new_object());
        tree_set(tree_member(root, key), dot + 1, taken);
    } else if (taken) {
        json_object_object_add(root, path, taken);
    } else {
        json_object_object_del(root, path);
    }
}

void tree_set_string(tree *root, const char *path, const char *string)
{
    tree_set(root, path, json_object_new_string(string));
}

void tree_set_integer(tree *root, const char *path, int64_t integer)
{
    tree_set(root, path, json_object_new_int64(integer));
}

void tree_default(tree *root, const char *path, tree *taken)
{
    if (tree_get(root, path))
        json_object_put(taken);
    else
        tree_set(root, path, taken);
}

void tree_adopt(tree *root, const char *path, tree *source)
{
    tree_set(root, path, tree_copy(tree_get(source, path)));
}

void tree_append(tree *root, const char *path, tree *taken)
{
    if (!tree_is_array(tree_get(root, path)))
        tree_set(root, path, json_object_new_array());
    json_object_array_add(tree_get(root, path), taken);
}

tree *tree_find(tree *array, const char *key, const char *wanted)
{
    TREE_ELEMENTS (element, array)
        if (string_equal(tree_string(element, key), wanted))
            return element;
    return NULL;
}

void tree_discard(tree *root, const char *path, const char *key, const char *wanted)
{
    tree *array = tree_get(root, path);
    for (size_t i = tree_length(array); i--;)
        if (string_equal(tree_string(json_object_array_get_idx(array, i), key), wanted))
            json_object_array_del_idx(array, i, 1);
    if (!tree_length(array))
        tree_set(root, path, NULL);
}

tree *tree_merge_patch(tree *taken, tree *patch)
{
    if (!tree_is_object(patch) || !tree_is_object(taken)) {
        json_object_put(taken);
        if (!tree_is_object(patch))
            return tree_copy(patch);
        taken = json_object_new_object();
    }
    TREE_MEMBERS (key, change, patch) {
        if (change)
            json_object_object_add(
                taken, key, tree_merge_patch(json_object_get(tree_member(taken, key)), change));
        else
            json_object_object_del(taken, key);
    }
    return taken;
}
