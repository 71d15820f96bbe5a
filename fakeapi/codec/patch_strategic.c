#include "fakeapi/codec/patch.h"

#include "common/base/map.h"

#define NOWHERE SIZE_MAX

/* What identifies an element of a merged list: its merge key's value, or a plain value itself. It
 * lasts until that value is printed again, or freed. */
static struct text identity(tree *element, const char *key)
{
    tree *value = *key ? tree_member(element, key) : element;
    return text_of(json_object_to_json_string_ext(value, JSON_C_TO_STRING_PLAIN));
}

/* Where in a list the first element of each identity is. */
struct positions {
    struct map places; /* to a size_t */
    const char *key;
};

static void positions_free(struct positions *positions)
{
    map_clear(&positions->places, free);
}
#define AUTO_POSITIONS SCOPED(positions_free) struct positions

static void note_position(struct positions *positions, tree *element, size_t index)
{
    struct map_entry *slot = map_slot(&positions->places, identity(element, positions->key));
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

static size_t position(const struct positions *positions, tree *element)
{
    const size_t *place = map_get(&positions->places, identity(element, positions->key));
    return place ? *place : NOWHERE;
}

/* A new list of the elements that `unwanted` lacks. */
static tree *without(tree *list, tree *unwanted, const char *key)
{
    AUTO_POSITIONS named = positions_of(unwanted, key);
    tree *rest = json_object_new_array();
    TREE_ELEMENTS (element, list)
        if (position(&named, element) == NOWHERE)
            json_object_array_add(rest, json_object_get(element));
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
    tree *result = json_object_new_array();
    size_t next = 0;
    TREE_ELEMENTS (named, order) {
        size_t index = position(&in_merged, named), was_at = position(&in_original, named);
        if (index == NOWHERE || position(&in_order, named) != named_index)
            continue;
        for (; was_at != NOWHERE && next < tree_length(others); next++) {
            tree *other = json_object_array_get_idx(others, next);
            if (position(&in_original, other) > was_at)
                break;
            json_object_array_add(result, json_object_get(other));
        }
        json_object_array_add(result, json_object_get(json_object_array_get_idx(merged, index)));
    }
    for (; next < tree_length(others); next++)
        json_object_array_add(result, json_object_get(json_object_array_get_idx(others, next)));
    return result;
}

static bool merge_element(const struct field *field, tree *list, struct positions *positions,
                          tree *change, struct error *error)
{
    const char *directive = tree_string(change, "$patch"), *key = positions->key;
    if (string_equal(directive, "replace"))
        return true;
    if (*key && !tree_member(change, key))
        return fail(error, "map: %s does not contain declared merge key: %s",
                    json_object_to_json_string_ext(change, JSON_C_TO_STRING_PLAIN), key);
    if (string_equal(directive, "delete"))
        return true;
    size_t index = position(positions, change);
    if (index == NOWHERE) {
        index = tree_length(list);
        note_position(positions, change, index);
        json_object_array_add(list, *key ? json_object_new_object() : tree_copy(change));
    }
    tree *element = json_object_array_get_idx(list, index);
    return !*key || patch_strategic(field->type, element, change, error);
}

/* `changes` and `order` may each be NULL. Deletions come first, wherever they stand. */
static bool merge_list(const struct field *field, tree *target, const char *name, tree *changes,
                       tree *order, struct error *error)
{
    AUTO_FREE char *key = text_copy(field->merge_key);
    tree *original = tree_member(target, name);
    bool starts_anew = !tree_is_array(original) || tree_find(changes, "$patch", "replace");
    AUTO_TREE *deletions = json_object_new_array();
    TREE_ELEMENTS (change, changes)
        if (string_equal(tree_string(change, "$patch"), "delete"))
            json_object_array_add(deletions, json_object_get(change));
    AUTO_TREE *merged = without(starts_anew ? NULL : original, deletions, key);
    AUTO_POSITIONS positions = positions_of(merged, key);
    TREE_ELEMENTS (change, changes)
        if (!merge_element(field, merged, &positions, change, error))
            return false;
    json_object_object_add(target, name, arrange(merged, order ? order : changes, original, key));
    return true;
}

static bool merge_member(const struct type *type, tree *target, tree *patch, const char *name,
                         struct error *error)
{
    const struct field *field = type_field(type, text_of(name));
    tree *change = tree_member(patch, name);
    if (!change || string_equal(tree_string(change, "$patch"), "delete")) {
        json_object_object_del(target, name);
    } else if (tree_is_object(change)) {
        if (!tree_is_object(tree_member(target, name)) || (field && field->is_replaced))
            json_object_object_add(target, name, json_object_new_object());
        const struct type *inner = field && field->shape != FIELD_MAP ? field->type : NULL;
        return patch_strategic(inner, tree_member(target, name), change, error);
    } else if (tree_is_array(change) && field && field->merges) {
        AUTO_FREE char *directive = string_format("$setElementOrder/%s", name);
        return merge_list(field, target, name, change, tree_member(patch, directive), error);
    } else {
        json_object_object_add(target, name, tree_copy(change));
    }
    return true;
}

static bool drop_unwanted(tree *target, tree *patch, struct error *error)
{
    const char *directive = tree_string(patch, "$patch");
    tree *retained = tree_member(patch, "$retainKeys");
    if (*directive && !text_in_list(text_of(directive), "replace,delete,merge"))
        return fail(error, "unknown patch type: %s", directive);
    bool drops_all = *directive && !string_equal(directive, "merge");
    TREE_MEMBERS (name, value, target) {
        (void)value;
        if (drops_all || (retained && !tree_find(retained, "", name)))
            json_object_object_del(target, name);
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
                json_object_object_add(target, rest.data, without(list, change, ""));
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
