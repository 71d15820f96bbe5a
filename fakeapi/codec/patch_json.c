#include "fakeapi/codec/patch.h"

#include "common/net/stream.h"

/* A place in a document: a key or an index of `parent`. */
struct location {
    tree *parent;
    struct buffer key;
    size_t index;
    bool exists;
    tree *value;
};

static void location_free(struct location *location)
{
    buffer_free(&location->key);
}

static bool step_into(struct location *place, struct text token)
{
    place->parent = place->value;
    buffer_truncate(&place->key, 0);
    for (buffer_append(&place->key, text_cut(&token, '~')); token.data;
         buffer_append(&place->key, text_cut(&token, '~'))) {
        bool is_slash = text_skip(&token, "1");
        if (!is_slash && !text_skip(&token, "0"))
            return false;
        buffer_put(&place->key, is_slash ? '/' : '~');
    }
    if (tree_is_object(place->parent)) {
        place->exists = tree_has(place->parent, place->key.data);
        place->value = tree_member(place->parent, place->key.data);
        return true;
    }
    size_t length = tree_length(place->parent);
    int64_t index = (int64_t)length;
    if (!tree_is_array(place->parent) ||
        (!string_equal(place->key.data, "-") && !text_to_integer(buffer_text(&place->key), &index)))
        return false;
    place->index = (size_t)index;
    place->exists = place->index < length;
    place->value = place->exists ? tree_element(place->parent, place->index) : NULL;
    return place->index <= length;
}

/* The document is the one element of `holder`, so that it has a parent too. */
static bool locate(tree *holder, const char *pointer, struct location *place)
{
    *place = (struct location){.parent = holder, .exists = true, .value = tree_element(holder, 0)};
    struct text rest = text_of(pointer);
    if (text_cut(&rest, '/').size)
        return false;
    for (int depth = 0; rest.data; depth++)
        if (!place->exists || depth == JSON_DEEPEST || !step_into(place, text_cut(&rest, '/')))
            return false;
    return true;
}

static void insert(const struct location *place, tree *taken)
{
    if (tree_is_object(place->parent))
        tree_put(place->parent, place->key.data, taken);
    else
        tree_insert_element(place->parent, place->index, taken);
}

static void take_out(const struct location *place)
{
    if (tree_is_object(place->parent))
        tree_remove(place->parent, place->key.data);
    else
        tree_remove_element(place->parent, place->index);
}

/* A new copy of what "move" or "copy" reads. Copies could double a document, in size or in depth,
 * with each operation, so they draw on a budget and must be valid. */
static bool fetch(tree *holder, tree *operation, size_t *budget, tree **value)
{
    SCOPED(location_free) struct location from = {0};
    if (!locate(holder, tree_string(operation, "from"), &from) || !from.exists)
        return false;
    AUTO_BUFFER printed = {0};
    tree_print(&printed, from.value);
    struct text json = buffer_text(&printed);
    struct error ignored;
    if (json.size > *budget || !json_validate(&json, &ignored))
        return false;
    *budget -= json.size;
    *value = tree_copy(from.value);
    if (string_equal(tree_string(operation, "op"), "move"))
        take_out(&from);
    return true;
}

static bool apply(tree *holder, tree *operation, size_t *budget)
{
    struct text name = text_of(tree_string(operation, "op"));
    AUTO_TREE *value = NULL;
    if (!text_in_list(name, "move,copy"))
        value = tree_copy(tree_member(operation, "value"));
    else if (!fetch(holder, operation, budget, &value))
        return false;
    SCOPED(location_free) struct location place = {0};
    if (!tree_member(operation, "path") || !locate(holder, tree_string(operation, "path"), &place))
        return false;
    if (text_is(name, "test"))
        return tree_equal(place.value, value);
    if (text_in_list(name, "remove,replace")) {
        if (place.exists)
            take_out(&place);
        else if (text_is(name, "remove") || !tree_is_object(place.parent))
            return false;
    } else if (!text_in_list(name, "add,move,copy")) {
        return false;
    }
    if (!text_is(name, "remove"))
        insert(&place, tree_retain(value));
    return true;
}

bool patch_json(tree **target, tree *operations, struct error *error)
{
    AUTO_TREE *holder = tree_new_array();
    tree_push(holder, tree_retain(*target));
    size_t budget = HTTP_LARGEST_REQUEST;
    TREE_ELEMENTS (operation, operations)
        if (!apply(holder, operation, &budget))
            return fail(error, "operation %zu of the patch (%s \"%s\") does not apply",
                        operation_index + 1, tree_string(operation, "op"),
                        tree_string(operation, "path"));
    tree_release(*target);
    *target = tree_retain(tree_element(holder, 0));
    return true;
}
