#include "fakeapi/validation/validator.h"

#include "cel/values/spelling.h"
#include "fakeapi/request/state.h"

#include <stdio.h>

struct field_path field_path_format(const char *format, ...)
{
    struct field_path path;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path.text, sizeof path.text, format, arguments);
    va_end(arguments);
    return path;
}

size_t validator_enter(struct validator *self, const char *step)
{
    size_t mark = self->path.size;
    if (*step && *step != '[')
        buffer_separate(&self->path, ".");
    buffer_add(&self->path, step);
    return mark;
}

size_t validator_enter_element(struct validator *self, size_t index)
{
    /* Most lists are short, and printing a number takes longer than most checks. */
    return validator_enter(self, index < 10 ? (char[]){'[', (char)('0' + index), ']', '\0'}
                                            : AT("[%zu]", index));
}

void validator_leave(struct validator *self, size_t mark)
{
    buffer_truncate(&self->path, mark);
}

void field_error(struct validator *self, enum field_problem problem, const char *field,
                 const char *format, ...)
{
    enum { MOST_CAUSES = 1000 }; /* an answer has fewer, and rules search among them */
    if (self->causes.count >= MOST_CAUSES)
        return;
    struct buffer detail = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&detail, format, arguments);
    va_end(arguments);
    size_t mark = validator_enter(self, field);
    VECTOR_PUSH(&self->causes,
                (struct cause){problem, string_copy(self->path.data), buffer_take(&detail)});
    validator_leave(self, mark);
}

void field_required(struct validator *self, const char *field)
{
    field_error(self, FIELD_REQUIRED, field, "%s", "");
}

void field_error_with_value(struct validator *self, enum field_problem problem, const char *field,
                            tree *value, const char *why)
{
    enum { LONGEST_SHOWN = 2000 };
    AUTO_BUFFER shown = {0};
    if (tree_is_string(value))
        cel_spell_quoted(&shown, tree_as_text(value)); /* '<' stays as it is */
    else
        tree_print(&shown, value);
    field_error(self, problem, field, "%s%s%s", shown.size > LONGEST_SHOWN ? "..." : shown.data,
                *why ? ": " : "", why);
}

void field_invalid(struct validator *self, const char *field, tree *value, const char *why)
{
    field_error_with_value(self, FIELD_INVALID, field, value, why);
}

/* Takes off the last index, or else the last name. */
static struct text path_above(struct text path)
{
    char opening = text_ends(path, "]") ? '[' : '.';
    while (path.size && path.data[--path.size] != opening) {
    }
    return path;
}

void validator_relocate(struct validator *self, size_t first, const char *place)
{
    struct text base = *place == '/' ? TEXT("") : buffer_text(&self->path);
    for (; *place == '^'; place++)
        base = path_above(base);
    place += *place == '/' || *place == '.';
    const char *joint = base.size && *place && *place != '[' ? "." : "";
    for (size_t i = first; i < self->causes.count; i++)
        string_replace(&self->causes.items[i].field,
                       string_format("%.*s%s%s", TEXT_ARG(base), joint, place));
}

void field_refuse(struct validator *self, enum field_problem problem, const char *place,
                  tree *value, const char *why)
{
    size_t first = self->causes.count;
    if (value)
        field_error_with_value(self, problem, "", value, why);
    else
        field_error(self, problem, "", "%s", why);
    validator_relocate(self, first, place);
}

bool validator_has_flaw(struct validator *self, const char *field)
{
    if (!self->causes.count)
        return false;
    size_t mark = validator_enter(self, field);
    bool has_flaw = false;
    VECTOR_EACH (cause, &self->causes)
        has_flaw |= text_starts(text_of(cause->field), self->path.data) &&
                    strchr(".[", cause->field[self->path.size]);
    validator_leave(self, mark);
    return has_flaw;
}

static bool path_ends(struct text path, struct text tail)
{
    while (tail.size) {
        while (text_ends(path, "]"))
            path = path_above(path);
        struct text above = path_above(path), rest = path_above(tail);
        if (!text_equal(text_from(path, above.size + !!above.size),
                        text_from(tail, rest.size + !!rest.size)))
            return false;
        path = above;
        tail = rest;
    }
    return true;
}

bool validator_is_under(const struct validator *self, struct text tails)
{
    TEXT_EACH (tail, tails, ',')
        if (path_ends(buffer_text(&self->path), tail))
            return true;
    return false;
}

int validator_release(const struct validator *self)
{
    return self->request->api->catalog.minor;
}

void validate_among(struct validator *self, const char *field, tree *value, struct text allowed)
{
    TEXT_EACH (word, allowed, ',')
        if (text_is(word, tree_string(value, "")))
            return;
    AUTO_BUFFER why = {0};
    TEXT_EACH (word, allowed, ',')
        buffer_printf(&why, "%s\"%.*s\"", why.size ? ", " : "supported values: ", TEXT_ARG(word));
    field_error(self, FIELD_UNSUPPORTED, field, "\"%s\": %s", tree_string(value, ""),
                buffer_string(&why));
}

void validate_word(struct validator *self, const char *field, const char *word,
                   word_problem *problem)
{
    const char *why = problem(text_of(word));
    if (why)
        field_error(self, FIELD_INVALID, field, "\"%s\": %s", word, why);
}

void validator_free(struct validator *self)
{
    buffer_free(&self->path);
    cause_list_free(&self->causes);
}

bool validator_conclude(struct validator *self, struct status_details details)
{
    bool ok = !self->causes.count;
    if (!ok)
        status_invalid_for(self->request, details, &self->causes);
    validator_free(self);
    return ok;
}

quantity tree_quantity(tree *value)
{
    quantity amount;
    return quantity_parse(text_of(tree_string(value, "")), &amount, NULL) ? amount : 0;
}

bool tree_is_among(tree *root, const char *path, const char *words)
{
    return text_in_list(text_of(tree_string(root, path)), words);
}

bool tree_is_true(tree *root, const char *path)
{
    tree *value = tree_get(root, path);
    return tree_kind(value) == TREE_BOOL && tree_as_bool(value);
}

static bool has_same_members(tree *a, tree *b)
{
    TREE_EACH (entry, a)
        if (!tree_same(entry.member->value, tree_member(b, entry.member->key.data)))
            return false;
    TREE_EACH (entry, b)
        if (entry.member->value && !tree_member(a, entry.member->key.data))
            return false;
    return true;
}

bool tree_same(tree *a, tree *b)
{
    if (tree_is_spelt_alike(a, b))
        return true;
    if (tree_is_object(a) && tree_is_object(b))
        return has_same_members(a, b);
    if (tree_is_array(a) && tree_length(a) == tree_length(b)) {
        TREE_ELEMENTS (element, a)
            if (!tree_same(element, tree_element(b, element_index)))
                return false;
        return true;
    }
    if (tree_equal(a, b))
        return true;
    /* Quantities have been spelt canonically, but each in its own base. */
    return text_ends(text_of(tree_string(a, "")), "i") !=
               text_ends(text_of(tree_string(b, "")), "i") &&
           tree_quantity(a) && tree_quantity(a) == tree_quantity(b);
}

bool tree_same_at(tree *a, tree *b, const char *path)
{
    return tree_same(tree_get(a, path), tree_get(b, path));
}

/* Of one value of the field: for a list or a map, of an element. */
static bool is_same_element(const struct field *field, tree *a, tree *b)
{
    if (field->kind == VALUE_QUANTITY && a && b)
        return tree_quantity(a) == tree_quantity(b);
    if (!field->type || !tree_is_object(a) || !tree_is_object(b))
        return tree_equal(a, b);
    TREE_MEMBERS (key, value, a)
        if (!tree_same_in(type_field(field->type, text_of(key)), value, tree_member(b, key)))
            return false;
    return tree_member_count(a) == tree_member_count(b);
}

bool tree_same_in(const struct field *field, tree *a, tree *b)
{
    if (tree_is_spelt_alike(a, b))
        return true;
    if (field && field->shape == FIELD_LIST && tree_is_array(a) && tree_is_array(b)) {
        bool is_same = tree_length(a) == tree_length(b);
        TREE_ELEMENTS (element, a)
            is_same = is_same && is_same_element(field, element, tree_element(b, element_index));
        return is_same;
    }
    if (field && field->shape == FIELD_MAP && tree_is_object(a) && tree_is_object(b)) {
        bool is_same = tree_member_count(a) == tree_member_count(b);
        TREE_MEMBERS (key, value, a)
            is_same = is_same && is_same_element(field, value, tree_member(b, key));
        return is_same;
    }
    return field ? is_same_element(field, a, b) : tree_equal(a, b);
}

bool word_set_repeats(struct map *set, const char *word)
{
    return map_put(set, text_of(word), set);
}

void word_set_free(struct map *set)
{
    map_clear(set, NULL);
}
