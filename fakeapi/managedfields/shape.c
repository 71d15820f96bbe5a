#include "fakeapi/managedfields/shape.h"

struct shape shape_of(const struct schema *schema, const struct resource *resource)
{
    return (struct shape){.type = resource->type,
                          .schema = resource->prunes ? resource_schema(resource) : NULL,
                          .metadata = schema_type(schema, "meta/v1.ObjectMeta"),
                          .is_resource = !resource->type};
}

static bool is_collection(struct shape shape, enum field_shape wanted)
{
    return shape.field && !shape.is_element && shape.field->shape == wanted;
}

static struct shape custom_shape(struct shape parent, tree *schema, bool is_declared)
{
    return (struct shape){.schema = tree_is_object(schema) ? schema : NULL,
                          .metadata = parent.metadata,
                          .is_resource =
                              tree_as_bool(tree_get(schema, "x-kubernetes-embedded-resource")),
                          .is_declared = is_declared};
}

struct shape shape_element(struct shape list)
{
    if (!list.field)
        return custom_shape(list, tree_get(list.schema, "items"), false);
    return (struct shape){.field = list.field, .is_element = true, .type = list.field->type};
}

struct shape shape_member(struct shape parent, struct text key)
{
    bool names_kind = text_is(key, "apiVersion") || text_is(key, "kind");
    if (is_collection(parent, FIELD_MAP))
        return shape_element(parent);
    if (parent.type) {
        const struct field *field = type_field(parent.type, key);
        if (!field)
            return (struct shape){.is_unknown = !names_kind};
        bool is_single = field->shape == FIELD_VALUE || field->shape == FIELD_POINTER;
        return (struct shape){
            .field = field, .type = is_single ? field->type : NULL, .is_declared = true};
    }
    if (parent.is_resource && (names_kind || text_is(key, "metadata")))
        return (struct shape){.type = names_kind ? NULL : parent.metadata, .is_declared = true};
    tree *properties = tree_get(parent.schema, "properties"),
         *own = tree_member_at(properties, key);
    tree *other = tree_get(parent.schema, "additionalProperties");
    struct shape member = custom_shape(parent, own ? own : other, own);
    member.is_unknown =
        properties && !own && !other &&
        !tree_as_bool(tree_get(parent.schema, "x-kubernetes-preserve-unknown-fields"));
    return member;
}

static bool has_separate_members(struct shape shape)
{
    if (!shape.field)
        return !string_equal(tree_string(shape.schema, "x-kubernetes-map-type"), "atomic");
    struct text said = shape.is_element ? NO_TEXT : shape.field->map_type;
    if (said.size || is_collection(shape, FIELD_MAP))
        return !text_is(said, "atomic");
    return shape.type && !shape.type->is_atomic;
}

static bool has_separate_elements(struct shape shape)
{
    if (!shape.field)
        return text_in_list(text_of(tree_string(shape.schema, "x-kubernetes-list-type")),
                            "set,map");
    struct text said = shape.field->list_type;
    return is_collection(shape, FIELD_LIST) &&
           (said.size ? !text_is(said, "atomic") : shape.field->merges);
}

enum layout shape_layout(struct shape shape, tree *value)
{
    if (tree_is_object(value) && has_separate_members(shape))
        return LAYOUT_MEMBERS;
    return tree_is_array(value) && has_separate_elements(shape) ? LAYOUT_ELEMENTS : LAYOUT_WHOLE;
}

static int compare_keys(const void *a, const void *b)
{
    return text_compare(*(const struct text *)a, *(const struct text *)b);
}

list_keys shape_keys(struct shape list)
{
    list_keys keys = {0};
    if (list.field)
        TEXT_EACH (key, list.field->list_type.size ? list.field->list_keys : list.field->merge_key,
                   ',')
            VECTOR_PUSH(&keys, key);
    tree *declared = tree_member(list.schema, "x-kubernetes-list-map-keys");
    TREE_ELEMENTS (key, declared)
        VECTOR_PUSH(&keys, tree_as_text(key));
    VECTOR_SORT(&keys, compare_keys);
    return keys;
}

/* A key that is left out counts with its default. New, or NULL. */
static tree *key_value(struct shape list, tree *element, struct text key)
{
    tree *given = tree_member_at(element, key);
    if (given)
        return tree_retain(given);
    struct shape shape = shape_member(shape_element(list), key);
    if (shape.field && !shape.field->omits_empty && !shape.field->declared_default.size)
        return tree_parse(shape.field->kind == VALUE_STRING ? TEXT("\"\"") : TEXT("0"));
    return shape.field ? tree_parse(shape.field->declared_default)
                       : tree_retain(tree_get(shape.schema, "default"));
}

bool shape_write_step(struct shape list, const list_keys *keys, tree *element, struct buffer *out)
{
    if (!keys->count) {
        buffer_append(out, TEXT("v:"));
        tree_print(out, element);
        return true;
    }
    bool has_key = false;
    buffer_append(out, TEXT("k:{"));
    VECTOR_EACH (key, keys) {
        AUTO_TREE *value = key_value(list, element, *key);
        if (!value)
            continue;
        if (has_key)
            buffer_put(out, ',');
        json_quote(out, *key);
        buffer_put(out, ':');
        tree_print(out, value);
        has_key = true;
    }
    buffer_put(out, '}');
    return has_key;
}
