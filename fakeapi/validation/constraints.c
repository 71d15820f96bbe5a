#include "fakeapi/validation/constraints.h"

#include "common/base/encoding.h"
#include "fakeapi/request/state.h"
#include "fakeapi/validation/formats.h"

#include <math.h>
#include <stdio.h>

struct walk {
    struct validator *validator;
    struct compiled_schema *compiled;
    size_t base;        /* the length of the path where the walk began */
    uint64_t allowance; /* for all searches for patterns */
    size_t passed;      /* how many values have had nothing wrong */
};

static void check(struct walk *self, struct correlation *place);

/* What messages call the value. */
static const char *name_of(const struct walk *self)
{
    const char *name = buffer_string(&self->validator->path) + self->base;
    return name + (*name == '.');
}

/* Notes that the value "in body should" do something. */
PRINTF(3, 4) static void complain(struct walk *self, tree *value, const char *format, ...)
{
    AUTO_BUFFER why = {0};
    buffer_printf(&why, "%s in body should ", name_of(self));
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&why, format, arguments);
    va_end(arguments);
    field_invalid(self->validator, "", value, why.data);
}

/* Returns whether it is within the limits that the schema has under these keys. */
static bool check_size(struct walk *self, const struct correlation *place, long long size,
                       const char *least_key, const char *most_key, const char *noun)
{
    enum { FIRST_TO_SAY_BYTES = 32 };
    long long least = tree_integer(place->schema, least_key, 0);
    long long most = tree_integer(place->schema, most_key, size);
    bool is_string = tree_is_string(place->value);
    AUTO_TREE *count = size < least && !is_string ? tree_new_integer(size) : NULL;
    if (size > most && !is_string)
        field_error(self->validator, FIELD_TOO_MANY, "", "%lld: must have at most %lld item%s",
                    size, most, noun_ending(most));
    else if (size > most && self->validator->request->api->catalog.minor < FIRST_TO_SAY_BYTES)
        field_error(self->validator, FIELD_TOO_LONG, "", "may not be longer than %lld", most);
    else if (size > most)
        field_error(self->validator, FIELD_TOO_LONG, "", "may not be more than %lld byte%s", most,
                    noun_ending(most));
    else if (size < least)
        complain(self, is_string ? place->value : count, "%s at least %lld %s",
                 is_string ? "be" : "have", least, noun);
    return size >= least && size <= most;
}

static void check_pattern(struct walk *self, tree *pattern, tree *value, struct text string)
{
    struct regex *regex = compiled_pattern(self->compiled, pattern);
    if (!regex)
        request_warn(self->validator->request,
                     "kubetape did not check %s, since it cannot read its pattern", name_of(self));
    else if (!regex_search(regex, string, 0, NULL, &self->allowance))
        complain(self, value, "match '%s'%s", tree_string(pattern, ""),
                 self->allowance ? "" : ", which takes kubetape too long to find out");
}

static void check_string(struct walk *self, const struct correlation *place)
{
    tree *value = place->value, *pattern = tree_member(place->schema, "pattern");
    struct text string = tree_as_text(value);
    if (check_size(self, place, (long long)cel_count_points(string), "minLength", "maxLength",
                   "chars long") &&
        pattern)
        check_pattern(self, pattern, value, string);
    const char *format = tree_string(place->schema, "format");
    if (!*format || string_has_format(string, format, self->validator->request->api->catalog.minor))
        return;
    AUTO_BUFFER why = {0};
    buffer_printf(&why, "%s in body must be of type %s: ", name_of(self), format);
    cel_spell_quoted(&why, utf8_truncate(string, 2000));
    field_error_with_value(self->validator, FIELD_WRONG_TYPE, "", value, why.data);
}

/* How a message spells a bound, which depends on the value that is compared with it. */
static struct short_string spell_bound(double bound, tree *value)
{
    AUTO_BUFFER text = {0};
    bool is_whole = tree_kind(value) == TREE_INTEGER && fabs(bound) <= 0x1p63;
    cel_spell_double(&text, bound, is_whole ? 'f' : 'g');
    struct short_string spelling;
    snprintf(spelling.text, sizeof spelling.text, "%s", text.data);
    return spelling;
}

/* For a number that is written as an integer, Kubernetes cuts the fraction off a bound. */
static void check_number(struct walk *self, tree *schema, tree *value)
{
    static const struct {
        const char *bound, *exclusive, *words;
        int side;
    } bounds[] = {{"minimum", "exclusiveMinimum", "greater", -1},
                  {"maximum", "exclusiveMaximum", "less", 1}};
    double number = tree_as_real(value);
    ARRAY_EACH (row, bounds) {
        tree *bound = tree_member(schema, row->bound);
        bool is_exclusive = schema_says(schema, row->exclusive);
        double limit = tree_as_real(bound);
        if (tree_kind(value) == TREE_INTEGER)
            limit = trunc(limit) + 0.0;
        double excess = (number - limit) * row->side;
        if (bound && (is_exclusive ? excess >= 0 : excess > 0))
            complain(self, value, "be %s than %s%s", row->words, is_exclusive ? "" : "or equal to ",
                     spell_bound(limit, value).text);
    }
    double factor = tree_as_real(tree_member(schema, "multipleOf"));
    if (factor > 0 && fabs(remainder(number, factor)) > factor * 1e-9)
        complain(self, value, "be a multiple of %s", spell_bound(factor, value).text);
}

static void check_array(struct walk *self, struct correlation *place)
{
    size_t count = tree_length(place->value);
    for (size_t i = 0; i < count; i++) {
        AUTO_CORRELATION element = correlation_of_element(place, i);
        size_t mark = validator_enter_element(self->validator, i);
        check(self, &element);
        validator_leave(self->validator, mark);
    }
    check_size(self, place, (long long)count, "minItems", "maxItems", "items");
}

static void check_object(struct walk *self, const struct correlation *place)
{
    if (!check_size(self, place, (long long)tree_member_count(place->value), "minProperties",
                    "maxProperties", "properties"))
        return;
    TREE_MEMBERS (key, value, place->value) {
        AUTO_CORRELATION member = correlation_of_member(place, key);
        (void)value;
        member.is_paired &=
            self->validator->path.size || !text_in_list(text_of(key), "apiVersion,kind");
        size_t mark = validator_enter(self->validator, key);
        check(self, &member);
        validator_leave(self->validator, mark);
    }
    TREE_ELEMENTS (name, tree_member(place->schema, "required"))
        if (!tree_has(place->value, tree_string(name, "")))
            field_required(self->validator, tree_string(name, ""));
}

static const char *type_name(tree *value)
{
    static const char *const names[] = {
        [TREE_NULL] = "null",    [TREE_BOOL] = "boolean",  [TREE_INTEGER] = "integer",
        [TREE_REAL] = "number",  [TREE_STRING] = "string", [TREE_ARRAY] = "array",
        [TREE_OBJECT] = "object"};
    return names[tree_kind(value)];
}

static void check_type(struct walk *self, tree *schema, tree *value)
{
    const char *wanted = schema_says(schema, "x-kubernetes-int-or-string")
                             ? "integer,string"
                             : tree_string(schema, "type");
    const char *actual = type_name(value);
    if (!*wanted || text_in_list(text_of(actual), wanted) ||
        (!value && schema_says(schema, "nullable")))
        return;
    double number = tree_as_real(value);
    if (string_equal(actual, "integer")
            ? string_equal(wanted, "number")
            : string_equal(actual, "number") && text_starts(text_of(wanted), "integer") &&
                  number == floor(number) && fabs(number) < 0x1p53)
        return;
    field_error(self->validator, FIELD_WRONG_TYPE, "",
                "\"%s\": %s in body must be of type %s: \"%s\"", actual, name_of(self), wanted,
                actual);
}

static void check_enum(struct walk *self, tree *choices, tree *value)
{
    TREE_ELEMENTS (choice, choices)
        if (choice && tree_equal(choice, value))
            return;
    AUTO_BUFFER why = {0};
    TREE_ELEMENTS (choice, choices) {
        buffer_add(&why, why.size ? ", \"" : "supported values: \"");
        if (tree_is_string(choice))
            buffer_add(&why, tree_as_string(choice));
        else
            tree_print(&why, choice);
        buffer_put(&why, '"');
    }
    if (why.size)
        field_error_with_value(self->validator, FIELD_UNSUPPORTED, "", value, why.data);
}

/* Whether the value fits another schema. If it does not, `*passed` says how near it came. */
static bool fits(struct walk *self, tree *schema, tree *value, size_t *passed)
{
    SCOPED(validator_free) struct validator scratch = {.request = self->validator->request};
    struct walk trial = {&scratch, self->compiled, .allowance = self->allowance};
    AUTO_CORRELATION place = {schema, value, .is_paired = false};
    check(&trial, &place);
    self->allowance = trial.allowance;
    *passed = trial.passed;
    return !scratch.causes.count;
}

/* Returns how many of them fit, and the nearest of those that do not. */
static size_t count_fitting(struct walk *self, tree *alternatives, tree *value, tree **nearest)
{
    size_t count = 0, best = 0, passed;
    *nearest = NULL;
    TREE_ELEMENTS (alternative, alternatives) {
        if (fits(self, alternative, value, &passed)) {
            count++;
        } else if (!*nearest || passed > best) {
            *nearest = alternative;
            best = passed;
        }
    }
    return count;
}

/* The real server names no field for these. Unless `nearest` is NULL, it adds what that lacks. */
static void fail_alternatives(struct walk *self, tree *value, const char *why, tree *nearest)
{
    AUTO_FREE char *path = string_copy(self->validator->path.data);
    AUTO_FREE char *name = string_copy(name_of(self));
    validator_leave(self->validator, self->base);
    field_error(self->validator, FIELD_INVALID, "", "\"\": \"%s\" must %s", name, why);
    buffer_add(&self->validator->path, path + self->base);
    AUTO_CORRELATION place = {nearest, value, .is_paired = false};
    check(self, &place);
}

static void check_alternatives(struct walk *self, tree *schema, tree *value)
{
    tree *any = tree_member(schema, "anyOf"), *one = tree_member(schema, "oneOf"), *nearest;
    if (tree_length(any) && !count_fitting(self, any, value, &nearest))
        fail_alternatives(self, value, "validate at least one schema (anyOf)", nearest);
    size_t count = count_fitting(self, one, value, &nearest), passed;
    if (tree_length(one) && !count)
        fail_alternatives(self, value, "validate one and only one schema (oneOf). Found none valid",
                          nearest);
    else if (count > 1)
        fail_alternatives(
            self, value,
            AT("validate one and only one schema (oneOf). Found %zu valid alternatives", count),
            NULL);
    tree *all = tree_member(schema, "allOf"), *none = tree_member(schema, "not");
    count = 0;
    TREE_ELEMENTS (part, all) {
        size_t before = self->validator->causes.count;
        AUTO_CORRELATION place = {part, value, .is_paired = false};
        check(self, &place);
        count += self->validator->causes.count == before;
    }
    if (count < tree_length(all))
        fail_alternatives(self, value,
                          count ? "validate all the schemas (allOf)"
                                : "validate all the schemas (allOf). None validated",
                          NULL);
    if (none && fits(self, none, value, &passed))
        fail_alternatives(self, value, "not validate the schema (not)", NULL);
}

static void check(struct walk *self, struct correlation *place)
{
    tree *schema = place->schema, *value = place->value;
    if (!tree_is_object(schema))
        return;
    cause_list *causes = &self->validator->causes;
    size_t before = causes->count;
    check_type(self, schema, value);
    if (value)
        check_alternatives(self, schema, value);
    if (tree_is_array(value))
        check_array(self, place);
    else if (tree_is_string(value))
        check_string(self, place);
    else if (value && !tree_is_object(value) && tree_kind(value) != TREE_BOOL)
        check_number(self, schema, value);
    check_enum(self, tree_member(schema, "enum"), value);
    if (tree_is_object(value))
        check_object(self, place);
    self->passed += causes->count == before;
    while (causes->count > before && correlation_is_unchanged(place)) {
        causes->count--;
        free(causes->items[causes->count].field);
        free(causes->items[causes->count].detail);
    }
}

void validate_constraints(struct validator *validator, struct compiled_schema *compiled,
                          struct correlation *place)
{
    struct walk self = {validator, compiled, validator->path.size, .allowance = 1 << 30};
    check(&self, place);
}

typedef void visitor(struct validator *validator, tree *schema, tree *value);

/* Calls `visit` for each list and object directly within the value. */
static void visit_parts(struct validator *validator, tree *schema, tree *value, visitor *visit)
{
    TREE_ELEMENTS (element, schema ? value : NULL) {
        if (!tree_is_object(element) && !tree_is_array(element))
            continue;
        size_t mark = validator_enter_element(validator, element_index);
        visit(validator, tree_member(schema, "items"), element);
        validator_leave(validator, mark);
    }
    if (!schema || !tree_is_object(value))
        return;
    TREE_MEMBERS (key, member, value) {
        if (!tree_is_object(member) && !tree_is_array(member))
            continue;
        tree *own = tree_member(tree_member(schema, "properties"), key);
        size_t mark = validator_enter(validator, own ? key : AT("[%s]", key));
        visit(validator, own ? own : tree_member(schema, "additionalProperties"), member);
        validator_leave(validator, mark);
    }
}

/* Only the second of those that are alike is named. */
void validate_list_types(struct validator *validator, tree *schema, tree *value)
{
    struct map seen = {0};
    TREE_ELEMENTS (element,
                   tree_length(value) > 1 && schema_lists_as(schema, "set,map") ? value : NULL) {
        AUTO_TREE *identity = correlation_identity(schema, element);
        AUTO_BUFFER key = {0};
        tree_print(&key, identity);
        struct map_entry *slot = map_slot(&seen, buffer_text(&key));
        if (slot->value == value)
            field_error_with_value(validator, FIELD_DUPLICATE, AT("[%zu]", element_index), identity,
                                   "");
        slot->value = slot->value ? schema : value;
    }
    map_clear(&seen, NULL);
    visit_parts(validator, schema, value, validate_list_types);
}

static void check_embedded(struct validator *validator, tree *resource)
{
    const char *version = tree_string(resource, "apiVersion");
    AUTO_FREE char *kind = string_lower(string_copy(tree_string(resource, "kind")));
    if (!tree_member(resource, "apiVersion"))
        field_required(validator, "apiVersion");
    else if (!*version || strchr(version, '/') != strrchr(version, '/'))
        field_invalid(validator, "apiVersion", tree_member(resource, "apiVersion"),
                      "must be VERSION or GROUP/VERSION");
    if (!tree_member(resource, "kind"))
        field_required(validator, "kind");
    else if (problem_as_label(text_of(kind)) || *kind < 'a')
        field_invalid(validator, "kind", tree_member(resource, "kind"),
                      "must be a letter, and then letters, digits and inner '-'");
    validate_word(validator, "metadata.name", tree_string(resource, "metadata.name"),
                  problem_as_segment);
    validate_labels(validator, "metadata.labels", tree_get(resource, "metadata.labels"));
    validate_annotations(validator, "metadata.annotations",
                         tree_get(resource, "metadata.annotations"));
}

void validate_embedded(struct validator *validator, tree *schema, tree *value)
{
    if (tree_is_object(value) && schema_says(schema, "x-kubernetes-embedded-resource"))
        check_embedded(validator, value);
    visit_parts(validator, schema, value, validate_embedded);
}
