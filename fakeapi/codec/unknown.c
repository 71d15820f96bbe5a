#include "fakeapi/codec/unknown.h"

#include "fakeapi/codec/place.h"

static void carry(const struct type *type, tree *from, tree *to, const struct place *place,
                  string_list *fields);

/* The same element of `list`: by the field's keys, or else by its position. */
static tree *counterpart(const struct field *field, tree *element, size_t index, tree *list)
{
    struct text keys = field->list_keys.size ? field->list_keys : field->merge_key;
    TREE_ELEMENTS (other, list) {
        bool is_same = keys.size || other_index == index;
        TEXT_EACH (key, keys, ',') {
            /* One that is absent may have been given its default since. */
            tree *wanted = tree_member_at(element, key);
            is_same &= !wanted || tree_equal(wanted, tree_member_at(other, key));
        }
        if (is_same)
            return other;
    }
    return NULL;
}

static void carry_within(const struct field *field, tree *from, tree *to, const struct place *place,
                         string_list *fields)
{
    if (field->shape == FIELD_LIST) {
        TREE_ELEMENTS (element, from)
            carry(field->type, element, counterpart(field, element, element_index, to), place,
                  fields);
    } else if (field->shape != FIELD_MAP) {
        carry(field->type, from, to, place, fields);
    } else if (tree_is_object(from)) {
        TREE_MEMBERS (key, value, from)
            carry(field->type, value, tree_member(to, key), place, fields);
    }
}

static void carry(const struct type *type, tree *from, tree *to, const struct place *place,
                  string_list *fields)
{
    if (!tree_is_object(from) || type->is_union)
        return;
    TREE_MEMBERS (key, value, from) {
        const struct place inner = {place, text_of(key), 0};
        const struct field *field = type_wire_field(type, inner.key);
        if (field && field->type) {
            carry_within(field, value, tree_member(to, key), &inner, fields);
        } else if (!field && value && !type_implies(type, inner.key)) {
            place_note_field(&inner, fields);
            if (tree_is_object(to))
                tree_put(to, key, tree_retain(value));
        }
    }
}

void unknown_carry(const struct type *type, tree *from, tree *to, string_list *fields)
{
    carry(type, from, to, NULL, fields);
}
