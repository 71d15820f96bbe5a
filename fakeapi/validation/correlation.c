#include "fakeapi/validation/correlation.h"

void correlation_free(struct correlation *self)
{
    map_clear(&self->old_elements, NULL);
}

struct correlation correlation_of_member(const struct correlation *self, const char *key)
{
    struct correlation member = {.value = tree_member(self->value, key)};
    member.schema = tree_member(tree_member(self->schema, "properties"), key);
    if (!member.schema)
        member.schema = tree_member(self->schema, "additionalProperties");
    if (!tree_is_object(member.schema))
        member.schema = NULL;
    member.is_paired = member.schema && tree_has(self->old, key);
    if (member.is_paired)
        member.old = tree_member(self->old, key);
    return member;
}

tree *correlation_identity(tree *list_schema, tree *element)
{
    tree *keys = tree_member(list_schema, "x-kubernetes-list-map-keys");
    if (!keys)
        return tree_retain(element);
    tree *identity = tree_new_object();
    TREE_ELEMENTS (key, keys) {
        tree *value = tree_member(element, tree_string(key, ""));
        if (value)
            tree_put(identity, tree_string(key, ""), tree_retain(value));
    }
    return identity;
}

static struct map_entry *slot_of(struct correlation *self, tree *element)
{
    AUTO_TREE *identity = correlation_identity(self->schema, element);
    AUTO_BUFFER key = {0};
    tree_print(&key, identity);
    return map_slot(&self->old_elements, buffer_text(&key));
}

static bool is_keyed(const struct correlation *self)
{
    return schema_lists_as(self->schema, "map") && tree_length(self->old);
}

struct correlation correlation_of_element(struct correlation *self, size_t index)
{
    struct correlation element = {.schema = tree_member(self->schema, "items"),
                                  .value = tree_element(self->value, index)};
    if (!is_keyed(self))
        return element;
    if (!self->old_elements.count) {
        TREE_ELEMENTS (old, self->old) {
            struct map_entry *slot = slot_of(self, old);
            slot->value = slot->value ? slot->value : old;
        }
    }
    element.old = slot_of(self, element.value)->value;
    element.is_paired = element.old;
    return element;
}

static bool compare(struct correlation *self)
{
    if (tree_is_object(self->value) && tree_is_object(self->old)) {
        TREE_MEMBERS (key, value, self->value) {
            AUTO_CORRELATION member = correlation_of_member(self, key);
            (void)value;
            if (!correlation_is_unchanged(&member))
                return false;
        }
        return tree_member_count(self->value) == tree_member_count(self->old);
    }
    if (!is_keyed(self) || tree_length(self->value) != tree_length(self->old))
        return tree_equal(self->value, self->old);
    for (size_t i = 0; i < tree_length(self->value); i++) {
        AUTO_CORRELATION element = correlation_of_element(self, i);
        if (!correlation_is_unchanged(&element))
            return false;
    }
    return true;
}

bool correlation_is_unchanged(struct correlation *self)
{
    if (self->change == CHANGE_UNKNOWN)
        self->change = self->is_paired && compare(self) ? CHANGE_NONE : CHANGE_SOME;
    return self->change == CHANGE_NONE;
}
