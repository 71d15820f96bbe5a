/* Checks a custom resource against the OpenAPI schema of its definition. CEL rules are not run. */
#include "common/base/encoding.h"
#include "common/base/times.h"
#include "fakeapi/validation/validator.h"

#include <math.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

static pcre2_code *compile(const char *pattern)
{
    int problem;
    PCRE2_SIZE offset;
    return pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED,
                         PCRE2_UTF | PCRE2_DOLLAR_ENDONLY, &problem, &offset, NULL);
}

bool pattern_is_valid(const char *pattern)
{
    pcre2_code *code = compile(pattern);
    bool is_valid = code;
    pcre2_code_free(code);
    return is_valid;
}

/* A search that is too costly to finish counts as a match: refusing might be wrong. */
static bool matches(const char *pattern, struct text string)
{
    enum { MOST_STEPS = 1000 * 1000 };
    pcre2_code *code = compile(pattern);
    if (!code)
        return true;
    pcre2_match_data *found = memory_check(pcre2_match_data_create(1, NULL));
    pcre2_match_context *limits = memory_check(pcre2_match_context_create(NULL));
    pcre2_set_match_limit(limits, MOST_STEPS);
    int result = pcre2_match(code, (PCRE2_SPTR)string.data, string.size, 0, 0, found, limits);
    pcre2_match_context_free(limits);
    pcre2_match_data_free(found);
    pcre2_code_free(code);
    return result != PCRE2_ERROR_NOMATCH;
}

/* Formats that are not named here are not checked. */
static bool has_format(struct text string, struct text format)
{
    static const struct {
        const char *name, *pattern;
    } patterns[] = {
        {"date", "^\\d{4}-(0[1-9]|1[012])-(0[1-9]|[12]\\d|3[01])$"},
        {"email", "^[^@]+@[^@]+$"},
        {"uuid", "(?i)^[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}$"},
    };
    ARRAY_EACH (row, patterns)
        if (text_is(format, row->name))
            return matches(row->pattern, string);
    struct timestamp time;
    AUTO_BUFFER bytes = {0};
    if (text_in_list(format, "date-time,datetime"))
        return timestamp_parse(string, &time);
    if (text_is(format, "byte"))
        return base64_decode(&bytes, string);
    if (text_in_list(format, "ipv4,ipv6"))
        return !problem_as_address(string) && text_contains(string, ":") == text_is(format, "ipv6");
    if (text_is(format, "cidr"))
        return !problem_as_address(text_cut(&string, '/')) && string.size;
    return true;
}

/* What messages call the value. */
static const char *place_of(const struct validator *self)
{
    return buffer_string(&self->path);
}

static void check_size(struct validator *self, tree *schema, tree *value, long long size,
                       const char *unit, const char *noun)
{
    long long least = tree_integer(schema, AT("min%s", unit), 0);
    long long most = tree_integer(schema, AT("max%s", unit), size);
    bool is_string = json_object_is_type(value, json_type_string);
    if (size > most && is_string)
        field_error(self, FIELD_TOO_LONG, "", "may not be more than %lld bytes", most);
    else if (size > most)
        field_error(self, FIELD_TOO_MANY, "", "%lld: must have at most %lld items", size, most);
    if (size < least)
        field_invalid(self, "", value,
                      AT("%s in body should %s at least %lld %s", place_of(self),
                         is_string ? "be" : "have", least, noun));
}

static void check_string(struct validator *self, tree *schema, tree *value)
{
    struct text string = {json_object_get_string(value), (size_t)json_object_get_string_len(value)};
    long long length = 0;
    for (size_t i = 0; i < string.size; i++)
        length += (string.data[i] & 0xc0) != 0x80;
    size_t before = self->causes.count;
    check_size(self, schema, value, length, "Length", "chars long");
    const char *pattern = tree_string(schema, "pattern"), *format = tree_string(schema, "format");
    if (*pattern && self->causes.count == before && !matches(pattern, string))
        field_invalid(self, "", value, AT("%s in body should match '%s'", place_of(self), pattern));
    if (!has_format(string, text_of(format)))
        field_error_with_value(self, FIELD_WRONG_TYPE, "", value,
                               AT("%s in body must be of type %s", place_of(self), format));
}

static void check_number(struct validator *self, tree *schema, tree *value)
{
    static const struct {
        const char *bound, *exclusive, *words;
        int side;
    } bounds[] = {{"minimum", "exclusiveMinimum", "greater", -1},
                  {"maximum", "exclusiveMaximum", "less", 1}};
    double number = json_object_get_double(value);
    ARRAY_EACH (row, bounds) {
        tree *bound = tree_get(schema, row->bound);
        bool is_exclusive = json_object_get_boolean(tree_get(schema, row->exclusive));
        double excess = (number - json_object_get_double(bound)) * row->side;
        if (bound && (is_exclusive ? excess >= 0 : excess > 0))
            field_invalid(self, "", value,
                          AT("%s in body should be %s than %s%s", place_of(self), row->words,
                             is_exclusive ? "" : "or equal to ", json_object_get_string(bound)));
    }
    double factor = json_object_get_double(tree_get(schema, "multipleOf"));
    if (factor > 0 && fabs(remainder(number, factor)) > factor * 1e-9)
        field_invalid(self, "", value,
                      AT("%s in body should be a multiple of %g", place_of(self), factor));
}

/* A new tree of what must be unique about an element of a set or a keyed list. */
static tree *identity_of(tree *schema, tree *element)
{
    tree *keys = tree_member(schema, "x-kubernetes-list-map-keys");
    if (!keys)
        return json_object_get(element);
    tree *identity = json_object_new_object();
    TREE_ELEMENTS (key, keys)
        json_object_object_add(identity, tree_string(key, ""),
                               json_object_get(tree_member(element, tree_string(key, ""))));
    return identity;
}

static void check_array(struct validator *self, tree *schema, tree *array)
{
    check_size(self, schema, array, (long long)tree_length(array), "Items", "items");
    bool is_unique =
        text_in_list(text_of(tree_string(schema, "x-kubernetes-list-type")), "set,map");
    struct map seen = {0};
    TREE_ELEMENTS (element, array) {
        size_t mark = validator_enter_element(self, element_index);
        validate_custom(self, tree_get(schema, "items"), element);
        if (is_unique) {
            AUTO_TREE *identity = identity_of(schema, element);
            if (map_put(&seen, text_of(json_object_to_json_string(identity)), array))
                field_error_with_value(self, FIELD_DUPLICATE, "", identity, "");
        }
        validator_leave(self, mark);
    }
    map_clear(&seen, NULL);
}

static void check_object(struct validator *self, tree *schema, tree *object)
{
    check_size(self, schema, object, json_object_object_length(object), "Properties", "properties");
    TREE_ELEMENTS (key, tree_get(schema, "required"))
        if (!json_object_object_get_ex(object, tree_string(key, ""), NULL))
            field_required(self, tree_string(key, ""));
    if (json_object_get_boolean(tree_get(schema, "x-kubernetes-embedded-resource"))) {
        static const char *const required[] = {"apiVersion", "kind"};
        ARRAY_EACH (key, required)
            if (!tree_get(object, *key))
                field_required(self, *key);
    }
    TREE_MEMBERS (key, value, object) {
        tree *own = tree_member(tree_get(schema, "properties"), key);
        size_t mark = validator_enter(self, key);
        validate_custom(self, own ? own : tree_get(schema, "additionalProperties"), value);
        validator_leave(self, mark);
    }
}

static const char *type_name(tree *value)
{
    if (!json_object_is_type(value, json_type_double))
        return json_object_is_type(value, json_type_int)
                   ? "integer"
                   : json_type_to_name(json_object_get_type(value));
    double number = json_object_get_double(value);
    return number == floor(number) ? "integer" : "number";
}

static bool check_type(struct validator *self, tree *schema, tree *value)
{
    const char *wanted = json_object_get_boolean(tree_get(schema, "x-kubernetes-int-or-string"))
                             ? "integer,string"
                             : tree_string(schema, "type");
    const char *actual = type_name(value);
    if (!*wanted || text_in_list(text_of(actual), wanted) ||
        (string_equal(wanted, "number") && string_equal(actual, "integer")))
        return true;
    field_error(self, FIELD_WRONG_TYPE, "", "\"%s\": %s in body must be of type %s: \"%s\"", actual,
                place_of(self), wanted, actual);
    return false;
}

static void check_enum(struct validator *self, tree *choices, tree *value)
{
    AUTO_BUFFER why = {0};
    TREE_ELEMENTS (choice, choices) {
        if (json_object_equal(choice, value))
            return;
        buffer_printf(&why, "%s\"%s\"", why.size ? ", " : "supported values: ",
                      choice ? json_object_get_string(choice) : "null");
    }
    if (why.size)
        field_error_with_value(self, FIELD_UNSUPPORTED, "", value, why.data);
}

static bool fits(const struct validator *outer, tree *schema, tree *value)
{
    struct validator trial = {.request = outer->request};
    validate_custom(&trial, schema, value);
    bool is_fit = !trial.causes.count;
    validator_free(&trial);
    return is_fit;
}

/* The real server names no field for these, and adds what the nearest alternative lacks. */
static void check_alternatives(struct validator *self, tree *schema, tree *value, const char *key,
                               size_t least, size_t most)
{
    tree *alternatives = tree_get(schema, key);
    size_t count = 0;
    TREE_ELEMENTS (alternative, alternatives)
        count += fits(self, alternative, value);
    if (tree_is_object(alternatives))
        count = fits(self, alternatives, value);
    if (!alternatives || (count >= least && count <= most))
        return;
    VECTOR_PUSH(&self->causes,
                (struct cause){FIELD_INVALID, string_copy("<nil>"),
                               string_format("\"\": \"%s\" does not satisfy its schema's %s",
                                             place_of(self), key)});
    TREE_ELEMENTS (alternative, alternatives)
        if (count < least && (least > 1 || !alternative_index))
            validate_custom(self, alternative, value);
}

void validate_custom(struct validator *self, tree *schema, tree *value)
{
    if (!tree_is_object(schema) ||
        (!value && json_object_get_boolean(tree_get(schema, "nullable"))))
        return;
    if (check_type(self, schema, value)) {
        if (tree_is_object(value))
            check_object(self, schema, value);
        else if (tree_is_array(value))
            check_array(self, schema, value);
        else if (json_object_is_type(value, json_type_string))
            check_string(self, schema, value);
        else if (value && !json_object_is_type(value, json_type_boolean))
            check_number(self, schema, value);
    }
    check_enum(self, tree_get(schema, "enum"), value);
    check_alternatives(self, schema, value, "allOf", tree_length(tree_get(schema, "allOf")),
                       SIZE_MAX);
    check_alternatives(self, schema, value, "anyOf", 1, SIZE_MAX);
    check_alternatives(self, schema, value, "oneOf", 1, 1);
    check_alternatives(self, schema, value, "not", 0, 0);
}
