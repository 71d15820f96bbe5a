#include "fakeapi/codec/patch.h"

#include "common/base/map.h"

#define NOWHERE SIZE_MAX

/* Where in a list the first element of each identity is. */
struct positions {
    struct map places; /* to a size_t */
    const char *key;
    struct buffer identity;
};

/* What identifies an element of a merged list: its merge key's value, or a plain value itself. It
 * lasts until the next call. */
static struct text identity(struct positions *positions, tree *element)
{
    const char *key = positions->key;
    buffer_truncate(&positions->identity, 0);
    tree_print(&positions->identity, *key ? tree_member(element, key) : element);
    return buffer_text(&positions->identity);
}

static void positions_free(struct positions *positions)
{
    map_clear(&positions->places, free);
    buffer_free(&positions->identity);
}
#define AUTO_POSITIONS SCOPED(positions_free) struct positions

static void note_position(struct positions *positions, tree *element, size_t index)
{
    struct map_entry *slot = map_slot(&positions->places, identity(positions, element));
    if (slot->value)
        return;
    size_t *place = NEW(size_t);
    *place = index;
    slot->value = place;
}

static struct positions positions_of(tree *list, const char *key)
{
    struct positions positions = {.key = key};
    TREE_ELEMENTS (element, list)
        note_position(&positions, element, element_index);
    return positions;
}

static size_t position(struct positions *positions, tree *element)
{
    const size_t *place = map_get(&positions->places, identity(positions, element));
    return place ? *place : NOWHERE;
}

/* A new list of the elements that `unwanted` lacks. */
static tree *without(tree *list, tree *unwanted, const char *key)
{
    AUTO_POSITIONS named = positions_of(unwanted, key);
    tree *rest = tree_new_array();
    TREE_ELEMENTS (element, list)
        if (position(&named, element) == NOWHERE)
            tree_push(rest, tree_retain(element));
    return rest;
}

/* A new list of the elements of `merged`. Those that `order` names follow it. Each of the others
 * goes before the first of them that it preceded in `original`. */
static tree *arrange(tree *merged, tree *order, tree *original, const char *key)
{
    AUTO_TREE *others = without(merged, order, key);
    AUTO_POSITIONS in_merged = positions_of(merged, key);
    AUTO_POSITIONS in_order = positions_of(order, key);
    AUTO_POSITIONS in_original = positions_of(original, key);
    tree *result = tree_new_array();
    size_t next = 0;
    TREE_ELEMENTS (named, order) {
        size_t index = position(&in_merged, named), was_at = position(&in_original, named);
        if (index == NOWHERE || position(&in_order, named) != named_index)
            continue;
        for (; was_at != NOWHERE && next < tree_length(others); next++) {
            tree *other = tree_element(others, next);
            if (position(&in_original, other) > was_at)
                break;
            tree_push(result, tree_retain(other));
        }
        tree_push(result, tree_retain(tree_element(merged, index)));
    }
    for (; next < tree_length(others); next++)
        tree_push(result, tree_retain(tree_element(others, next)));
    return result;
}

static bool merge_element(const struct field *field, tree *list, struct positions *positions,
                          tree *change, struct error *error)
{
    const char *directive = tree_string(change, "$patch"), *key = positions->key;
    if (string_equal(directive, "replace"))
        return true;
    if (*key && !tree_member(change, key)) {
        AUTO_BUFFER json = {0};
        tree_print(&json, change);
        return fail(error, "map: %s does not contain declared merge key: %s", json.data, key);
    }
    if (string_equal(directive, "delete"))
        return true;
    size_t index = position(positions, change);
    if (index == NOWHERE) {
        index = tree_length(list);
        note_position(positions, change, index);
        tree_push(list, *key ? tree_new_object() : tree_copy(change));
    }
    tree *element = tree_element(list, index);
    return !*key || patch_strategic(field->type, element, change, error);
}

/* `changes` and `order` may each be NULL. Deletions come first, wherever they stand. */
static bool merge_list(const struct field *field, tree *target, const char *name, tree *changes,
                       tree *order, struct error *error)
{
    AUTO_FREE char *key = text_copy(field->merge_key);
    tree *original = tree_member(target, name);
    bool starts_anew = !tree_is_array(original) || tree_find(changes, "$patch", "replace");
    AUTO_TREE *deletions = tree_new_array();
    TREE_ELEMENTS (change, changes)
        if (string_equal(tree_string(change, "$patch"), "delete"))
            tree_push(deletions, tree_retain(change));
    AUTO_TREE *merged = without(starts_anew ? NULL : original, deletions, key);
    AUTO_POSITIONS positions = positions_of(merged, key);
    TREE_ELEMENTS (change, changes)
        if (!merge_element(field, merged, &positions, change, error))
            return false;
    tree_put(target, name, arrange(merged, order ? order : changes, original, key));
    return true;
}

static bool merge_member(const struct type *type, tree *target, tree *patch, const char *name,
                         struct error *error)
{
    const struct field *field = type_field(type, text_of(name));
    tree *change = tree_member(patch, name);
    if (!change || string_equal(tree_string(change, "$patch"), "delete")) {
        tree_remove(target, name);
    } else if (tree_is_object(change)) {
        if (!tree_is_object(tree_member(target, name)) || (field && field->is_replaced))
            tree_put(target, name, tree_new_object());
        const struct type *inner = field && field->shape != FIELD_MAP ? field->type : NULL;
        return patch_strategic(inner, tree_member(target, name), change, error);
    } else if (tree_is_array(change) && field && field->merges) {
        AUTO_FREE char *directive = string_format("$setElementOrder/%s", name);
        return merge_list(field, target, name, change, tree_member(patch, directive), error);
    } else {
        tree_put(target, name, tree_copy(change));
    }
    return true;
}

static bool drop_unwanted(tree *target, tree *patch, struct error *error)
{
    const char *directive = tree_string(patch, "$patch");
    TREE_FINDER(retained, tree_member(patch, "$retainKeys"), "");
    if (*directive && !text_in_list(text_of(directive), "replace,delete,merge"))
        return fail(error, "unknown patch type: %s", directive);
    bool drops_all = *directive && !string_equal(directive, "merge");
    TREE_MEMBERS (name, value, target) {
        if (drops_all || (retained.array && !tree_finder_get(&retained, name)))
            tree_remove(target, name);
    }
    return true;
}

bool patch_strategic(const struct type *type, tree *target, tree *patch, struct error *error)
{
    if (!drop_unwanted(target, patch, error))
        return false;
    TREE_MEMBERS (name, change, patch) {
        struct text rest = text_of(name);
        if (text_skip(&rest, "$deleteFromPrimitiveList/")) {
            tree *list = tree_member(target, rest.data);
            if (tree_is_array(list))
                tree_put(target, rest.data, without(list, change, ""));
        } else if (text_skip(&rest, "$setElementOrder/")) {
            const struct field *field = type_field(type, rest);
            bool stands_alone =
                field && tree_member(target, rest.data) && !tree_member(patch, rest.data);
            if (stands_alone && !merge_list(field, target, rest.data, NULL, change, error))
                return false;
        } else if (!text_in_list(rest, "$patch,$retainKeys") &&
                   !merge_member(type, target, patch, name, error)) {
            return false;
        }
    }
    return true;
}
