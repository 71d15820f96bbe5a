#include "fakeapi/validation/structure.h"

#include "fakeapi/codec/custom.h"
#include "fakeapi/validation/cel_definition.h"
#include "fakeapi/validation/cel_rules.h"
#include "fakeapi/validation/constraints.h"

#define EMBEDDED "x-kubernetes-embedded-resource"
#define INT_OR_STRING "x-kubernetes-int-or-string"
#define PRESERVES "x-kubernetes-preserve-unknown-fields"
#define LIST_TYPE "x-kubernetes-list-type"
#define MAP_KEYS "x-kubernetes-list-map-keys"
#define MAP_TYPE "x-kubernetes-map-type"

struct walk {
    struct validator *validator;
    struct compiled_schema compiled;
    tree *root;
};

typedef void visitor(struct walk *self, tree *schema);

static void visit_at(struct walk *self, const char *step, tree *schema, visitor *visit)
{
    size_t mark = validator_enter(self->validator, step);
    if (tree_is_object(schema))
        visit(self, schema);
    validator_leave(self->validator, mark);
}

/* Visits the schemas of a value's elements and members. */
static void visit_inner(struct walk *self, tree *schema, visitor *visit)
{
    visit_at(self, "items", tree_member(schema, "items"), visit);
    visit_at(self, "additionalProperties", tree_member(schema, "additionalProperties"), visit);
    if (!tree_is_object(tree_member(schema, "properties")))
        return;
    TREE_MEMBERS (name, property, tree_member(schema, "properties"))
        visit_at(self, AT("properties[%s]", name), property, visit);
}

/* Only in this way may alternatives have types. */
static bool is_int_or_string(tree *alternatives)
{
    AUTO_TREE *both = tree_format("[{'type':'integer'},{'type':'string'}]");
    return tree_equal(alternatives, both);
}

static void visit_alternatives(struct walk *self, tree *schema, visitor *visit)
{
    static const char *const keys[] = {"allOf", "anyOf", "oneOf"};
    ARRAY_EACH (key, keys) {
        tree *alternatives = tree_member(schema, *key);
        if (alternatives && !is_int_or_string(alternatives))
            TREE_ELEMENTS (alternative, alternatives)
                visit_at(self, AT("%s[%zu]", *key, alternative_index), alternative, visit);
    }
    visit_at(self, "not", tree_member(schema, "not"), visit);
}

/* Refuses each of the comma-separated keys that the schema has. */
static void forbid(struct walk *self, tree *schema, const char *keys, const char *why)
{
    TEXT_EACH (key, text_of(keys), ',')
        if (tree_member_at(schema, key))
            field_error(self->validator, FIELD_FORBIDDEN, AT("%.*s", TEXT_ARG(key)), "%s", why);
}

static void require_type(struct walk *self, tree *schema, const char *field, const char *wanted,
                         const char *why)
{
    if (!*tree_string(schema, "type"))
        field_error(self->validator, FIELD_REQUIRED, field, "must be %s%s", wanted, why);
    else if (!string_equal(tree_string(schema, "type"), wanted))
        field_invalid(self->validator, field, tree_member(schema, "type"),
                      AT("must be %s%s", wanted, why));
}

static void check_pattern(struct walk *self, tree *schema)
{
    tree *pattern = tree_member(schema, "pattern");
    struct error error;
    if (!pattern || compiled_pattern(&self->compiled, pattern))
        return;
    regex_compile(text_of(tree_string(pattern, "")), &error);
    field_invalid(self->validator, "pattern", pattern,
                  AT("must be a valid regular expression, but isn't: %s", error.message));
}

/* An alternative may only restrict values, and not say what they are. */
static void check_alternative(struct walk *self, tree *schema)
{
    forbid(self, schema,
           "type,additionalProperties,default,title,description,nullable," PRESERVES "," EMBEDDED
           "," INT_OR_STRING "," MAP_KEYS "," LIST_TYPE "," MAP_TYPE "," RULES_KEY,
           "must be empty to be structural");
    check_pattern(self, schema);
    visit_inner(self, schema, check_alternative);
    visit_alternatives(self, schema, check_alternative);
}

/* How many of its members are not among the comma-separated `keys`. */
static int count_others(tree *object, const char *keys)
{
    int count = (int)tree_member_count(object);
    TEXT_EACH (key, text_of(keys), ',')
        count -= tree_member_at(object, key) != NULL;
    return count;
}

static void check_resource(struct walk *self, tree *schema)
{
    static const char *const types[][2] = {
        {"apiVersion", "string"}, {"kind", "string"}, {"metadata", "object"}};
    tree *properties = tree_member(schema, "properties");
    ARRAY_EACH (row, types) {
        tree *own = tree_member(properties, (*row)[0]);
        if (own && !string_equal(tree_string(own, "type"), (*row)[1]))
            field_error(self->validator, FIELD_INVALID, AT("properties[%s].type", (*row)[0]),
                        "\"%s\": must be %s", tree_string(own, "type"), (*row)[1]);
    }
    forbid(self, schema, "additionalProperties", "must not be used in a resource");
    if (schema != self->root) {
        require_type(self, schema, "type", "object", " if " EMBEDDED " is true");
        if (!properties && !schema_says(schema, PRESERVES))
            field_error(self->validator, FIELD_REQUIRED, "properties",
                        "must not be empty if " EMBEDDED " is true without " PRESERVES);
        return;
    }
    if (tree_member(schema, "type"))
        require_type(self, schema, "type", "object", " at the root");
    tree *metadata = tree_member(properties, "metadata");
    if (count_others(metadata, "type,default,properties,example,externalDocs") ||
        count_others(tree_member(metadata, "properties"), "name,generateName"))
        field_error(self->validator, FIELD_FORBIDDEN, "properties[metadata]",
                    "must not specify anything other than name and generateName, but metadata is "
                    "implicitly specified");
}

/* Every value must have a type, so that pruning is well defined. */
static void check_structural(struct walk *self, tree *schema)
{
    struct validator *validator = self->validator;
    bool is_embedded = schema_says(schema, EMBEDDED);
    if (!*tree_string(schema, "type") && !schema_says(schema, INT_OR_STRING) &&
        !schema_says(schema, PRESERVES) && !is_embedded)
        field_error(validator, FIELD_REQUIRED, "type", "must not be empty");
    if (string_equal(tree_string(schema, "type"), "array") && !tree_member(schema, "items"))
        field_error(validator, FIELD_REQUIRED, "items", "must be specified");
    if (schema_says(schema, INT_OR_STRING) && schema_says(schema, PRESERVES))
        field_error(validator, FIELD_INVALID, PRESERVES,
                    "true: must be false if " INT_OR_STRING " is true");
    if (is_embedded || schema == self->root)
        check_resource(self, schema);
    check_pattern(self, schema);
    visit_inner(self, schema, check_structural);
    visit_alternatives(self, schema, check_alternative);
}

static void check_default(struct walk *self, tree *schema, tree *value)
{
    struct validator *validator = self->validator;
    if (custom_has_unknown(schema, value))
        field_invalid(validator, "", value, "must not have unknown fields");
    size_t before = validator->causes.count;
    AUTO_CORRELATION fresh = {schema, value, .is_paired = false};
    AUTO_CORRELATION kept = {schema, value, value, .is_paired = true};
    struct cel_rules_options options = {.is_default = true};
    validate_embedded(validator, schema, value);
    if (validator->causes.count == before)
        validate_constraints(validator, &self->compiled, &fresh);
    if (validator->causes.count == before)
        validate_cel_rules(validator, &self->compiled, &kept, options);
    if (validator->causes.count == before)
        validate_cel_rules(validator, &self->compiled, &fresh, options);
}

/* The real server does not look at the defaults of a map's values. */
static void check_defaults(struct walk *self, tree *schema)
{
    if (text_ends(buffer_text(&self->validator->path), ".additionalProperties"))
        return;
    size_t mark = validator_enter(self->validator, "default");
    if (tree_member(schema, "default"))
        check_default(self, schema, tree_member(schema, "default"));
    validator_leave(self->validator, mark);
    visit_inner(self, schema, check_defaults);
}

static void check_map_key(struct walk *self, tree *schema, const char *key)
{
    struct validator *validator = self->validator;
    tree *items = tree_member(schema, "items");
    tree *own = tree_member(tree_member(items, "properties"), key);
    if (!own) {
        field_invalid(validator, MAP_KEYS, tree_member(schema, MAP_KEYS),
                      "entries must all be names of item properties");
        return;
    }
    size_t mark = validator_enter(validator, AT("items.properties[%s]", key));
    if (text_in_list(text_of(tree_string(own, "type")), "array,object"))
        field_invalid(validator, "type", tree_member(own, "type"), "a key must be a scalar");
    if (!tree_member(own, "default") && !tree_find(tree_member(items, "required"), "", key))
        field_error(validator, FIELD_REQUIRED, "default",
                    "a key must have a default or be a required property");
    forbid(self, own, "nullable", "a key cannot be nullable");
    validator_leave(validator, mark);
}

static void check_list_type(struct walk *self, tree *schema)
{
    struct validator *validator = self->validator;
    tree *type = tree_member(schema, LIST_TYPE), *keys = tree_member(schema, MAP_KEYS);
    tree *items = tree_member(schema, "items");
    bool holds_objects = string_equal(tree_string(items, "type"), "object");
    if (type) {
        require_type(self, schema, "type", "array", " if " LIST_TYPE " is specified");
        validate_among(validator, LIST_TYPE, type, TEXT("atomic,set,map"));
    }
    if (tree_length(keys) && !schema_lists_as(schema, "map"))
        field_error(validator, type ? FIELD_INVALID : FIELD_REQUIRED, LIST_TYPE,
                    "must be map if " MAP_KEYS " is non-empty");
    if (schema_lists_as(schema, "set,map") && schema_says(items, "nullable"))
        field_error(validator, FIELD_FORBIDDEN, "items.nullable",
                    "cannot be nullable in a set or map");
    if (schema_lists_as(schema, "set") &&
        (holds_objects ? !string_equal(tree_string(items, MAP_TYPE), "atomic")
                       : schema_lists_as(items, "set,map")))
        field_error(validator, FIELD_INVALID,
                    holds_objects ? "items." MAP_TYPE : "items." LIST_TYPE,
                    "must be atomic as item of a list with " LIST_TYPE "=set");
    if (!schema_lists_as(schema, "map"))
        return;
    if (!tree_length(keys))
        field_error(validator, FIELD_REQUIRED, MAP_KEYS,
                    "must not be empty if " LIST_TYPE " is map");
    if (items && !holds_objects)
        field_error(validator, FIELD_INVALID, "items.type",
                    "must be object if parent array's " LIST_TYPE " is map");
    TREE_ELEMENTS (key, holds_objects ? keys : NULL)
        check_map_key(self, schema, tree_string(key, ""));
}

/* What holds for every schema, structural or not. */
static void check_keywords(struct walk *self, tree *schema)
{
    struct validator *validator = self->validator;
    if (*tree_string(schema, "type"))
        validate_among(validator, "type", tree_member(schema, "type"),
                       TEXT("array,boolean,integer,number,object,string"));
    forbid(self, schema, "id,additionalItems,patternProperties,definitions,dependencies,$ref",
           "is not supported");
    forbid(self, schema, "uniqueItems", "cannot be set to true; use " LIST_TYPE ": set");
    if (tree_is_array(tree_member(schema, "items")))
        forbid(self, schema, "items", "must be a schema object and not an array");
    tree *others = tree_member(schema, "additionalProperties");
    if (tree_member(schema, "properties") && (tree_is_object(others) || !tree_as_bool(others)))
        forbid(self, schema, "additionalProperties",
               "additionalProperties and properties are mutual exclusive");
    if (tree_member(schema, PRESERVES) && !schema_says(schema, PRESERVES))
        field_error(validator, FIELD_INVALID, PRESERVES, "false: must be true or undefined");
    if (tree_member(schema, MAP_TYPE)) {
        require_type(self, schema, "type", "object", " if " MAP_TYPE " is specified");
        validate_among(validator, MAP_TYPE, tree_member(schema, MAP_TYPE), TEXT("atomic,granular"));
    }
    check_list_type(self, schema);
    validate_rule_fields(validator, schema);
    visit_inner(self, schema, check_keywords);
    visit_alternatives(self, schema, check_keywords);
}

void validate_schema(struct validator *validator, tree *schema)
{
    struct walk self = {validator, .root = schema};
    size_t before = validator->causes.count;
    forbid(&self, schema, "nullable", "cannot be true at the root");
    check_structural(&self, schema);
    if (validator->causes.count == before)
        check_defaults(&self, schema);
    compiled_schema_free(&self.compiled);
    check_keywords(&self, schema);
    if (validator->causes.count == before)
        validate_rule_expressions(validator, schema);
}
