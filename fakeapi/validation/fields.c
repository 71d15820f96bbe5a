/* The checks that fixtures/api/validation.txt names, and the walk that applies them. */
#include "fakeapi/validation/validator.h"

#include <ctype.h>

/* `value` is NULL only under "given", and then stands for zero. */
struct subject {
    const struct field *field;
    tree *value;
    const char *string;
    struct text argument;
};

static void check_enum(struct validator *self, struct subject it)
{
    validate_among(self, "", it.value, it.argument.size ? it.argument : it.field->values);
}

static void check_bound(struct validator *self, struct subject it, bool is_least)
{
    int64_t bound = 0;
    text_to_integer(it.argument, &bound);
    long long number = json_object_get_int64(it.value);
    if (is_least ? number < bound : number > bound)
        field_error(self, FIELD_INVALID, "", "%lld: must be %s than or equal to %.*s", number,
                    is_least ? "greater" : "less", TEXT_ARG(it.argument));
}

static void check_least(struct validator *self, struct subject it)
{
    check_bound(self, it, true);
}

static void check_most(struct validator *self, struct subject it)
{
    check_bound(self, it, false);
}

/* A number, or a name. */
static void check_port(struct validator *self, struct subject it)
{
    if (!json_object_is_type(it.value, json_type_string)) {
        long long number = json_object_get_int64(it.value);
        if (number < 1 || number > 65535)
            field_error(self, FIELD_INVALID, "", "%lld: must be between 1 and 65535, inclusive",
                        number);
    } else if (strlen(it.string) > 15 || problem_as_label(text_of(it.string)) ||
               strstr(it.string, "--") || !strpbrk(it.string, "abcdefghijklmnopqrstuvwxyz")) {
        field_invalid(self, "", it.value,
                      "a port's name has at most 15 letters, digits and single inner '-', and at "
                      "least one letter");
    }
}

static bool read_percentage(const char *string, int64_t *percent)
{
    struct text digits = text_of(string);
    return isdigit((unsigned char)*string) && text_ends(digits, "%") &&
           text_to_integer((struct text){digits.data, digits.size - 1}, percent);
}

/* A count, or a percentage. */
static void check_share(struct validator *self, struct subject it)
{
    int64_t percent;
    if (!json_object_is_type(it.value, json_type_string))
        check_least(self, (struct subject){.value = it.value, .argument = TEXT("0")});
    else if (!read_percentage(it.string, &percent))
        field_invalid(self, "", it.value, "a percentage is digits followed by '%'");
}

static void check_percent(struct validator *self, struct subject it)
{
    int64_t percent;
    if (read_percentage(it.string, &percent) && percent > 100)
        field_invalid(self, "", it.value, "must not be greater than 100%");
}

static void check_labels(struct validator *self, struct subject it)
{
    validate_labels(self, "", it.value);
}

static void check_unique(struct validator *self, struct subject it)
{
    AUTO_FREE char *key = text_copy(it.argument);
    TREE_ELEMENTS (element, it.value) {
        const char *name = tree_string(element, key);
        if (*name && tree_find(it.value, key, name) != element)
            field_error_with_value(self, FIELD_DUPLICATE, AT("[%zu].%s", element_index, key),
                                   tree_get(element, key), "");
    }
}

static const char *problem_as_variable(struct text word)
{
    for (size_t i = 0; i < word.size; i++)
        if (word.data[i] == '=' || !isprint((unsigned char)word.data[i]))
            return "a variable's name is printable ASCII other than '='";
    return NULL;
}

static const char *problem_as_relative(struct text word)
{
    TEXT_EACH (step, word, '/')
        if (text_is(step, ".."))
            return "must not contain '..'";
    return text_starts(word, "/") ? "must be a relative path" : NULL;
}

static const struct {
    const char *name;
    void (*check)(struct validator *self, struct subject it);
    word_problem *problem;
} checks[] = {
    {"enum", .check = check_enum},
    {"in", .check = check_enum},
    {"labels", .check = check_labels},
    {"max", .check = check_most},
    {"min", .check = check_least},
    {"percent", .check = check_percent},
    {"port", .check = check_port},
    {"share", .check = check_share},
    {"unique", .check = check_unique},
    {"file", .problem = problem_as_file},
    {"ip", .problem = problem_as_address},
    {"key", .problem = problem_as_key},
    {"label", .problem = problem_as_label},
    {"relative", .problem = problem_as_relative},
    {"schedule", .problem = problem_as_schedule},
    {"subdomain", .problem = problem_as_subdomain},
    {"value", .problem = problem_as_value},
    {"variable", .problem = problem_as_variable},
};

static void check_value(struct validator *self, const struct field *field, tree *value)
{
    TEXT_EACH (argument, field->checks, ' ') {
        struct text name = text_cut(&argument, '=');
        struct subject it = {field, value, tree_string(value, ""), argument};
        ARRAY_EACH (row, checks) {
            if (text_is(name, row->name) && row->check)
                row->check(self, it);
            else if (text_is(name, row->name))
                validate_word(self, "", it.string, row->problem);
        }
    }
}

static bool is_absent(const struct field *field, tree *value)
{
    if (json_object_is_type(value, json_type_string))
        return !*tree_string(value, "");
    return !value || (field->shape == FIELD_VALUE && json_object_is_type(value, json_type_int) &&
                      !json_object_get_int64(value));
}

static void check_field(struct validator *self, const struct field *field, tree *value)
{
    if (is_absent(field, value)) {
        if (table_option(field->checks, "required").data)
            field_required(self, "");
        if (!table_option(field->checks, "given").data)
            return;
    }
    if (field->shape != FIELD_LIST || field->type) {
        check_value(self, field, value);
        return;
    }
    TREE_ELEMENTS (element, value) {
        size_t mark = validator_enter_element(self, element_index);
        check_value(self, field, element);
        validator_leave(self, mark);
    }
}

static void validate_field(struct validator *self, const struct field *field, tree *parent)
{
    tree *value = tree_member_at(parent, field->name);
    if (!value && !field->checks.size)
        return;
    AUTO_FREE char *name = text_copy(field->name);
    size_t mark = validator_enter(self, name);
    if (field->checks.size)
        check_field(self, field, value);
    if (field->type && field->shape == FIELD_LIST) {
        TREE_ELEMENTS (element, value) {
            size_t inner = validator_enter_element(self, element_index);
            validate_typed(self, field->type, element);
            validator_leave(self, inner);
        }
    } else if (field->type && field->shape != FIELD_MAP) {
        validate_typed(self, field->type, value);
    }
    validator_leave(self, mark);
}

void validate_typed(struct validator *self, const struct type *type, tree *value)
{
    if (!tree_is_object(value))
        return;
    VECTOR_EACH (field, &type->fields) {
        if (field->is_inline)
            validate_typed(self, field->type, value);
        else if ((field->checks.size || field->type) && !text_is(field->name, "metadata") &&
                 !text_is(field->name, "status"))
            validate_field(self, field, value);
    }
    validate_pod_part(self, type, value);
}
