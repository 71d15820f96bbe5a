#include "common/kube/selector.h"

#include "common/base/map.h"
#include "common/kube/names.h"

#include <ctype.h>

void selector_free(selector *requirements)
{
    VECTOR_EACH (requirement, requirements) {
        free(requirement->key);
        string_list_free(&requirement->values);
    }
    free(requirements->items);
    *requirements = (selector){0};
}

static struct requirement *add_requirement(selector *out, struct text key, enum selector_test test)
{
    VECTOR_PUSH(out, (struct requirement){.key = text_copy(key), .test = test});
    return &out->items[out->count - 1];
}

static bool take_symbol(struct text *rest, const char *symbol)
{
    *rest = text_trim(*rest);
    return text_skip(rest, symbol);
}

static struct text take_word(struct text *rest)
{
    *rest = text_trim(*rest);
    struct text word = {rest->data, 0};
    while (word.size < rest->size && !isspace((unsigned char)word.data[word.size]) &&
           !strchr("=!(),<>", word.data[word.size]))
        word.size++;
    *rest = text_from(*rest, word.size);
    return word;
}

static bool fail_expecting(struct error *error, struct text rest, const char *expected)
{
    struct text found = take_word(&rest);
    if (!found.size)
        found = (struct text){rest.data, MIN(rest.size, 1)};
    return fail(error, "found '%.*s', expected: %s", TEXT_ARG(found), expected);
}

static bool take_value(struct text *rest, struct requirement *requirement, struct error *error)
{
    struct text value = take_word(rest);
    VECTOR_PUSH(&requirement->values, text_copy(value));
    int64_t number;
    if (requirement->test >= SELECT_ABOVE && !text_to_integer(value, &number))
        return fail(error, "for 'Gt', 'Lt' operators, the value must be an integer");
    if (!name_is_label_value(value))
        return fail(error, "Invalid value: \"%.*s\": not a valid label value", TEXT_ARG(value));
    return true;
}

static bool take_set(struct text *rest, struct requirement *requirement, struct error *error)
{
    if (!take_symbol(rest, "("))
        return fail_expecting(error, *rest, "'('");
    do {
        if (!take_value(rest, requirement, error))
            return false;
    } while (take_symbol(rest, ","));
    if (!take_symbol(rest, ")"))
        return fail_expecting(error, *rest, "',' or ')'");
    return true;
}

static bool take_requirement(struct text *rest, selector *out, struct error *error)
{
    static const struct {
        const char *symbol;
        enum selector_test test;
    } operators[] = {{"==", SELECT_IN},
                     {"=", SELECT_IN},
                     {"!=", SELECT_NOT_IN},
                     {">", SELECT_ABOVE},
                     {"<", SELECT_BELOW}};
    bool negated = take_symbol(rest, "!");
    struct text key = take_word(rest);
    if (!key.size)
        return fail_expecting(error, *rest, "identifier");
    if (!name_is_label_key(key))
        return fail(error, "key: Invalid value: \"%.*s\": not a valid label key", TEXT_ARG(key));
    *rest = text_trim(*rest);
    if (negated || !rest->size || text_starts(*rest, ",")) {
        add_requirement(out, key, negated ? SELECT_MISSING : SELECT_EXISTS);
        return true;
    }
    ARRAY_EACH (known, operators)
        if (take_symbol(rest, known->symbol))
            return take_value(rest, add_requirement(out, key, known->test), error);
    struct text before = *rest, word = take_word(rest);
    if (!text_in_list(word, "in,notin"))
        return fail_expecting(error, before, "in, notin, =, ==, !=, gt, lt");
    enum selector_test test = text_is(word, "in") ? SELECT_IN : SELECT_NOT_IN;
    return take_set(rest, add_requirement(out, key, test), error);
}

bool selector_parse_labels(struct text text, selector *out, struct error *error)
{
    if (!text_trim(text).size)
        return true;
    do {
        if (!take_requirement(&text, out, error))
            return fail_within(error, "unable to parse requirement");
    } while (take_symbol(&text, ","));
    if (text.size)
        return fail_expecting(error, text, "',' or 'end of string'");
    return true;
}

static bool add_field_term(struct text term, selector *out)
{
    struct text rest = term, key = text_cut(&rest, '=');
    if (!rest.data)
        return false;
    bool negated = text_ends(key, "!");
    key.size -= negated;
    if (!negated)
        text_skip(&rest, "=");
    AUTO_BUFFER value = {0};
    while (rest.size) {
        bool escaped = text_skip(&rest, "\\");
        if (!rest.size || escaped != (strchr("\\,=", rest.data[0]) != NULL))
            return false;
        buffer_put(&value, rest.data[0]);
        rest = text_from(rest, 1);
    }
    struct requirement *added = add_requirement(out, key, negated ? SELECT_NOT_IN : SELECT_IN);
    VECTOR_PUSH(&added->values, buffer_take(&value));
    return true;
}

bool selector_parse_fields(struct text text, selector *out, struct error *error)
{
    for (struct text rest = text; rest.size;) {
        struct text term = {rest.data, 0};
        while (term.size < rest.size && rest.data[term.size] != ',')
            term.size += rest.data[term.size] == '\\' && term.size + 1 < rest.size ? 2 : 1;
        if (term.size && !add_field_term(term, out))
            return fail(error, "invalid selector: '%.*s'; can't understand '%.*s'", TEXT_ARG(text),
                        TEXT_ARG(term));
        rest = text_from(rest, term.size + 1);
    }
    return true;
}

bool requirement_holds(const struct requirement *requirement, struct text value)
{
    bool listed = false;
    VECTOR_EACH (wanted, &requirement->values)
        listed |= value.data && text_is(value, *wanted);
    int64_t number, bound;
    switch (requirement->test) {
    case SELECT_IN:
        return listed;
    case SELECT_NOT_IN:
        return !listed;
    case SELECT_EXISTS:
        return value.data != NULL;
    case SELECT_MISSING:
        return value.data == NULL;
    default:
        return requirement->values.count && text_to_integer(value, &number) &&
               text_to_integer(text_of(requirement->values.items[0]), &bound) &&
               (requirement->test == SELECT_ABOVE ? number > bound : number < bound);
    }
}

/* Reads the labels once, not once for each requirement. */
static bool matches_by_index(const selector *requirements, struct text labels)
{
    struct map values = {0};
    JSON_MEMBERS (label, labels) {
        struct map_entry *slot = map_slot(&values, label.key);
        if (!slot->value) {
            struct text *value = NEW(struct text);
            *value = json_word(label.value);
            slot->value = value;
        }
    }
    bool matches = true;
    VECTOR_EACH (requirement, requirements) {
        const struct text *value = map_get(&values, text_of(requirement->key));
        matches &= requirement_holds(requirement, value ? *value : NO_TEXT);
    }
    map_clear(&values, free);
    return matches;
}

bool selector_matches_labels(const selector *requirements, struct text labels)
{
    enum { FEW = 16 };
    if (requirements->count > FEW)
        return matches_by_index(requirements, labels);
    VECTOR_EACH (requirement, requirements) {
        struct text value = json_word(json_member(labels, text_of(requirement->key)));
        if (!requirement_holds(requirement, value))
            return false;
    }
    return true;
}

void selector_read_map(struct text labels, selector *out)
{
    JSON_MEMBERS (label, labels) {
        struct requirement requirement = {.key = text_copy(label.key), .test = SELECT_IN};
        VECTOR_PUSH(&requirement.values, text_copy(json_word(label.value)));
        VECTOR_PUSH(out, requirement);
    }
}

void selector_read_object(struct text object, selector *out)
{
    static const char *const tests[] = {
        [SELECT_IN] = "In",         [SELECT_NOT_IN] = "NotIn",
        [SELECT_EXISTS] = "Exists", [SELECT_MISSING] = "DoesNotExist",
        [SELECT_ABOVE] = "Gt",      [SELECT_BELOW] = "Lt"};
    selector_read_map(json_get(object, "matchLabels"), out);
    JSON_ELEMENTS (expression, json_get(object, "matchExpressions")) {
        struct requirement requirement = {.key = json_get_string(expression.value, "key"),
                                          .is_set = true};
        ARRAY_EACH (test, tests)
            if (text_is(json_get_word(expression.value, "operator"), *test))
                requirement.test = (enum selector_test)(test - tests);
        JSON_ELEMENTS (value, json_get(expression.value, "values"))
            VECTOR_PUSH(&requirement.values, text_copy(json_word(value.value)));
        VECTOR_PUSH(out, requirement);
    }
}

bool selector_object_holds(struct text object, struct text labels)
{
    SCOPED(selector_free) selector requirements = {0};
    selector_read_object(object, &requirements);
    return json_kind(object) == JSON_OBJECT && selector_matches_labels(&requirements, labels);
}

static int compare_keys(const void *left, const void *right)
{
    return strcmp(((const struct requirement *)left)->key,
                  ((const struct requirement *)right)->key);
}

void selector_write(struct buffer *out, selector *requirements)
{
    VECTOR_SORT(requirements, compare_keys);
    VECTOR_EACH (requirement, requirements) {
        string_list *values = &requirement->values;
        bool is_set = requirement->is_set && requirement->test <= SELECT_NOT_IN;
        buffer_printf(out, "%s%s%s", requirement == requirements->items ? "" : ",",
                      requirement->test == SELECT_MISSING ? "!" : "", requirement->key);
        if (is_set)
            buffer_add(out, requirement->test == SELECT_IN ? " in (" : " notin (");
        else if (values->count)
            buffer_put(out, '=');
        string_list_sort(values);
        VECTOR_EACH (value, values)
            buffer_printf(out, "%s%s", value == values->items ? "" : ",", *value);
        if (is_set)
            buffer_put(out, ')');
    }
}
