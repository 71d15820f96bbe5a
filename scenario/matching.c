#include "scenario/matching.h"

#include "common/kube/quantity.h"

/* Null and an empty list stand for "none" in any field, and "$patch" and its like steer a patch. */
static bool suits_any_field(const struct yaml *node)
{
    if (node->kind == YAML_SCALAR)
        return node->is_plain &&
               (!node->scalar.size || text_in_list(buffer_text(&node->scalar), "null,Null,NULL,~"));
    if (node->kind == YAML_SEQUENCE)
        return !node->children.count;
    return node->children.count && *node->children.items[0]->key == '$';
}

static bool fail_shape(const struct reading *reading, const struct yaml *node,
                       const struct field *field, const char *shape)
{
    return reading_fail(reading, node, "\"%.*s\" takes %s here", TEXT_ARG(field->name), shape);
}

/* The field's value, or one element of it. */
static bool check_value(const struct reading *reading, const struct yaml *node,
                        const struct field *field)
{
    if (field->kind == VALUE_MESSAGE && node->kind == YAML_MAPPING)
        return matching_check_fields(reading, node, field->type);
    if (suits_any_field(node) || field->kind == VALUE_RAW || field->kind == VALUE_FIELD_SET ||
        field->kind == VALUE_STRINGS)
        return true;
    if (field->kind == VALUE_MESSAGE)
        return !field->type || field->type->is_union ||
               fail_shape(reading, node, field, "a mapping");
    if (node->kind != YAML_SCALAR)
        return fail_shape(reading, node, field, "a single value");
    struct text word = buffer_text(&node->scalar);
    bool truth, is_truth = yaml_truth(word, &truth);
    int64_t number;
    /* YAML makes true of True and yes, which is not the text that is meant. */
    if (field->kind == VALUE_STRING && is_truth && node->is_plain &&
        !text_in_list(word, "true,false"))
        return fail_shape(reading, node, field, "text in quotes");
    if (field->kind == VALUE_STRING && field->values.size && word.size) {
        AUTO_FREE char *values = text_copy(field->values);
        const char *value = NULL;
        return reading_choice(reading, node, values, &value);
    }
    if (field->kind == VALUE_BOOL && !is_truth)
        return fail_shape(reading, node, field, "true or false");
    AUTO_BUFFER json = {0};
    yaml_to_json(&json, node);
    if ((field->kind == VALUE_INT32 || field->kind == VALUE_INT64) &&
        !text_to_integer(word, &number) && !text_to_integer(buffer_text(&json), &number))
        return fail_shape(reading, node, field, "a whole number");
    return true;
}

static bool check_field(const struct reading *reading, const struct yaml *node,
                        const struct field *field)
{
    if (field->shape != FIELD_LIST && field->shape != FIELD_MAP)
        return check_value(reading, node, field);
    if (node->kind != (field->shape == FIELD_LIST ? YAML_SEQUENCE : YAML_MAPPING))
        return suits_any_field(node) ||
               fail_shape(reading, node, field,
                          field->shape == FIELD_LIST ? "a list" : "a mapping");
    YAML_EACH (element, node)
        if (!(element->key && *element->key == '$') && !check_value(reading, element, field))
            return false;
    return true;
}

bool matching_check_fields(const struct reading *reading, const struct yaml *node,
                           const struct type *type)
{
    if (!node || !type || !type->fields.count || type->is_union || node->kind != YAML_MAPPING)
        return true;
    YAML_EACH (member, node) {
        const struct field *field = type_field(type, text_of(member->key));
        if (!field && !text_in_list(text_of(member->key), "kind,apiVersion") && *member->key != '$')
            return reading_fail(reading, member, "%s has no field \"%s\"",
                                strrchr(type->name, '.') + 1, member->key);
        if (field && !check_field(reading, member, field))
            return false;
    }
    return true;
}

static bool is_secret(const struct resource *resource)
{
    return string_equal(resource->storage, "secrets");
}

/* A field that is misspelt, or has a value of the wrong sort, would never match, and so would never
 * break a `never`. */
bool matching_read(const struct reading *reading, const struct yaml *node,
                   const struct resource *resource, tree **part)
{
    if (!node)
        return true;
    if (node->kind != YAML_MAPPING)
        return reading_fail(reading, node,
                            "\"matches\" must be a mapping: the part of the object that matters");
    AUTO_BUFFER json = {0};
    yaml_to_json(&json, node);
    *part = tree_parse(buffer_text(&json));
    if (is_secret(resource) && tree_get(*part, "stringData"))
        return reading_fail(reading, node, "a Secret's stringData is stored as its data");
    return matching_check_fields(reading, node, resource->type);
}

/* A server leaves out such a value of a field that is no pointer. */
static bool is_left_out(tree *wanted, const struct field *field)
{
    return field && field->shape == FIELD_VALUE && !tree_is_object(wanted) &&
           !tree_is_array(wanted) && !tree_as_bool(wanted);
}

static bool equals(tree *actual, tree *wanted, const struct field *field)
{
    if (!actual || !wanted)
        return !actual && (!wanted || is_left_out(wanted, field));
    struct text have = tree_as_text(actual);
    struct text want = tree_as_text(wanted);
    quantity had, wished;
    if (field && field->kind == VALUE_QUANTITY && quantity_parse(have, &had, NULL) &&
        quantity_parse(want, &wished, NULL))
        return had == wished;
    return tree_equal(actual, wanted) || (have.size && text_equal(have, want));
}

static bool contains(tree *actual, tree *wanted, const struct field *field);

/* `type` may be NULL. */
static bool contains_members(tree *actual, tree *wanted, const struct type *type)
{
    TREE_MEMBERS (key, value, wanted)
        if (!contains(tree_member(actual, key), value, type_field(type, text_of(key))))
            return false;
    return true;
}

/* Each element of a list must match some element; null stands for "absent", and [] for "empty".
 * `field` describes the value, or is NULL. */
static bool contains(tree *actual, tree *wanted, const struct field *field)
{
    if (tree_is_object(wanted) && field && field->shape == FIELD_MAP) {
        struct field of_value = *field;
        of_value.shape = FIELD_POINTER;
        TREE_MEMBERS (key, value, wanted)
            if (!contains(tree_member(actual, key), value, &of_value))
                return false;
        return true;
    }
    if (tree_is_object(wanted))
        return contains_members(actual, wanted, field ? field->type : NULL);
    if (!tree_is_array(wanted))
        return equals(actual, wanted, field);
    TREE_ELEMENTS (element, wanted) {
        bool is_found = false;
        TREE_ELEMENTS (candidate, actual)
            is_found |= contains(candidate, element, field);
        if (!is_found)
            return false;
    }
    return tree_length(wanted) || !tree_length(actual);
}

bool matching_holds(tree *part, const struct resource *resource, const struct object *object)
{
    AUTO_TREE *actual = part ? tree_parse(object->json) : NULL;
    return !part || contains_members(actual, part, resource->type);
}

void matching_describe(tree *part, const struct resource *resource, struct buffer *out)
{
    AUTO_TREE *copy = tree_copy(part);
    static const char *const places[] = {"data", "metadata.annotations"};
    ARRAY_EACH (place, places) {
        tree *values = is_secret(resource) ? tree_get(copy, *place) : NULL;
        if (tree_is_object(values)) {
            TREE_MEMBERS (key, value, values)
                if (value)
                    tree_put(values, key, tree_new_string("(hidden)"));
        } else if (values) {
            tree_set_string(copy, *place, "(hidden)");
        }
    }
    tree_print(out, copy);
}

/* New: `actual` with only the members that `wanted` has, and null for those that it lacks. The
 * elements of a list are cut as the first wanted one is. */
static tree *project(tree *actual, tree *wanted)
{
    enum { MOST_ELEMENTS = 10 };
    if (tree_is_array(actual) && tree_length(wanted)) {
        tree *list = tree_new_array();
        for (size_t i = 0; i < MIN(tree_length(actual), MOST_ELEMENTS); i++)
            tree_push(list, project(tree_element(actual, i), tree_element(wanted, 0)));
        if (tree_length(actual) > MOST_ELEMENTS)
            tree_push(list, tree_new_string("(and more)"));
        return list;
    }
    if (tree_is_object(actual) && tree_is_object(wanted)) {
        tree *members = tree_new_object();
        TREE_MEMBERS (key, value, wanted)
            tree_put(members, key, project(tree_member(actual, key), value));
        return members;
    }
    /* What was not asked for is not shown, as it may be large or hold a secret. */
    if (tree_is_array(actual)) {
        AUTO_FREE char *words = string_format("(a list of %zu)", tree_length(actual));
        return tree_new_string(words);
    }
    if (tree_is_object(actual))
        return tree_new_string("(a mapping)");
    return tree_retain(actual);
}

void matching_describe_actual(tree *part, const struct resource *resource,
                              const struct object *object, struct buffer *out)
{
    AUTO_TREE *whole = tree_parse(object->json);
    AUTO_TREE *actual = project(whole, part);
    matching_describe(actual, resource, out);
}
