/* The walk over a typed value, which reads the words of fixtures/api/validation.txt. */
#include "fakeapi/validation/checks.h"
#include "fakeapi/validation/parts.h"

#include <assert.h>

/* What the words of a field have said so far. */
struct reading {
    struct checked it;
    size_t first_cause;
    struct text problem, place; /* of "as" and "at" */
    struct text step;           /* under which the field's contents are reported */
    bool skips;
};

/* PATH, or PATH:WORD,WORD... */
static bool sibling_is_set(const struct checked *it, struct text words)
{
    struct text path = text_cut(&words, ':');
    tree *value = it->parent;
    TEXT_EACH (step, path, '.')
        value = tree_member_at(value, step);
    if (!value)
        return false;
    if (words.data) {
        const char *string = tree_as_string(value);
        TEXT_EACH (word, words, ',')
            if (text_is(word, string))
                return true;
        return !words.size && !*string;
    }
    const struct field *field = type_field(it->type, path);
    if (tree_kind(value) == TREE_BOOL)
        return tree_as_bool(value);
    return !field || field_is_present(field, value);
}

static bool is_listed(const char *word, struct text list)
{
    TEXT_EACH (each, list, ',')
        if (text_is(each, word))
            return true;
    return false;
}

static int64_t number_of(struct text digits)
{
    int64_t number = 0;
    text_to_integer(digits, &number);
    return number;
}

enum test_result { NO, YES, NO_CONDITION };

static enum test_result test(struct validator *self, struct text name,
                             const struct reading *reading)
{
    const struct checked *it = &reading->it;
    if (text_is(name, "if"))
        return sibling_is_set(it, it->argument);
    if (text_is(name, "unless"))
        return !sibling_is_set(it, it->argument);
    if (text_is(name, "since"))
        return validator_release(self) >= number_of(it->argument);
    if (text_is(name, "until"))
        return validator_release(self) <= number_of(it->argument);
    if (text_is(name, "under"))
        return validator_is_under(self, it->argument);
    if (text_is(name, "kind"))
        return is_listed(self->request->resource->kind, it->argument);
    if (text_is(name, "on"))
        return text_is(it->argument, self->old ? "update" : "create");
    if (text_is(name, "flawed"))
        return validator_has_flaw(self, AT("%.*s", TEXT_ARG(it->argument)));
    if (text_is(name, "unflawed"))
        return self->causes.count == reading->first_cause;
    if (text_is(name, "filled"))
        return *tree_string(it->value, "") != '\0';
    return NO_CONDITION;
}

/* Returns whether the word is a setting. */
static bool take_setting(struct text name, struct reading *reading)
{
    if (text_is(name, "given"))
        reading->it.is_given = true;
    else if (text_is(name, "as"))
        reading->problem = reading->it.argument;
    else if (text_is(name, "at"))
        reading->place = reading->it.argument;
    else if (text_is(name, "step"))
        reading->step = reading->it.argument;
    else if (text_is(name, "skip"))
        reading->skips = true;
    else
        return false;
    return true;
}

static enum field_problem problem_named(struct text name)
{
    static const char *const names[] = {[FIELD_REQUIRED] = "required",
                                        [FIELD_INVALID] = "invalid",
                                        [FIELD_FORBIDDEN] = "forbidden",
                                        [FIELD_UNSUPPORTED] = "unsupported"};
    size_t problem = 0;
    while (problem < COUNT(names) && !text_is(name, names[problem]))
        problem++;
    assert(problem < COUNT(names));
    return (enum field_problem)problem;
}

static void run_check(struct validator *self, struct text name, struct reading *reading)
{
    size_t first = self->causes.count;
    check_run(self, name, &reading->it);
    for (size_t i = first; reading->problem.size && i < self->causes.count; i++)
        self->causes.items[i].problem = problem_named(reading->problem);
    if (reading->place.size && first < self->causes.count)
        validator_relocate(self, first, AT("%.*s", TEXT_ARG(reading->place)));
}

static void read_line(struct validator *self, struct text line, struct reading *reading)
{
    struct checked *it = &reading->it;
    it->is_present = field_is_present(it->field, it->value);
    it->is_given = false;
    it->condition = reading->problem = reading->place = NO_TEXT;
    TEXT_EACH (word, text_trim(line), ' ') {
        it->argument = word;
        struct text name = text_cut(&it->argument, '=');
        enum test_result answer = test(self, name, reading);
        if (answer == NO)
            return;
        if (answer == YES && !text_in_list(name, "since,until"))
            it->condition = word;
        else if (answer == NO_CONDITION && !take_setting(name, reading))
            run_check(self, name, reading);
    }
}

static void descend(struct validator *self, const struct field *field, tree *value,
                    const char *step)
{
    size_t mark = validator_enter(self, step);
    if (field->shape != FIELD_LIST)
        validate_typed(self, field->type, value);
    TREE_ELEMENTS (element, value) {
        size_t inner = *step ? validator_enter_element(self, element_index) : self->path.size;
        validate_typed(self, field->type, element);
        validator_leave(self, inner);
    }
    validator_leave(self, mark);
}

static bool minds_absence(struct text words)
{
    return words.size && (text_contains(words, "required") || text_contains(words, "given") ||
                          text_contains(words, "immutable") || text_contains(words, "rising"));
}

static void validate_field(struct validator *self, const struct type *type,
                           const struct field *field, tree *parent)
{
    tree *value = tree_member_at(parent, field->name);
    if (!value && !minds_absence(field->checks))
        return;
    AUTO_FREE char *name = text_copy(field->name);
    struct reading reading = {.it = {type, field, parent, value, .name = name},
                              .first_cause = self->causes.count};
    TEXT_EACH (line, field->checks, '\n')
        read_line(self, line, &reading);
    if (value && field->type && field->shape != FIELD_MAP && !reading.skips)
        descend(self, field, value, reading.step.data ? AT("%.*s", TEXT_ARG(reading.step)) : name);
}

void validate_member(struct validator *self, const struct type *type, tree *parent,
                     const char *name)
{
    const struct field *field = type_field(type, text_of(name));
    if (field)
        validate_field(self, type, field, parent);
}

/* Only the first member that is set is looked into. */
static void validate_choice(struct validator *self, const struct part *part,
                            const struct type *outer, const struct type *type, tree *value)
{
    bool has_chosen = false;
    TEXT_EACH (spelling, text_of(part->choices), ',') {
        struct text name = text_cut(&spelling, ':');
        const struct field *field = tree_member_at(value, name) ? type_field(type, name) : NULL;
        if (field && has_chosen)
            field_error(self, FIELD_FORBIDDEN,
                        AT("%.*s", TEXT_ARG(spelling.size ? spelling : name)),
                        "may not specify more than 1 %s type", part->noun);
        else if (field)
            validate_field(self, type, field, value);
        has_chosen |= field != NULL;
    }
    /* A later release may have more of them, in the tables or beyond. */
    TREE_EACH (entry, has_chosen ? NULL : value) {
        struct text key = entry.member->key;
        has_chosen |= type_field(type, key) || !type_field(outer, key);
    }
    if (!has_chosen)
        field_error(self, FIELD_REQUIRED, "", "must specify a %s type", part->noun);
}

/* `outer` is the type whose members `value` has: `type`, or one that has it inline. */
static void validate_as(struct validator *self, const struct type *outer, const struct type *type,
                        tree *value)
{
    const struct part *part = part_find(type->name);
    if (part && part->choices) {
        validate_choice(self, part, outer, type, value);
        return;
    }
    VECTOR_EACH (field, &type->fields) {
        bool is_apart =
            text_is(field->name, "metadata") || (field->type && text_is(field->name, "status"));
        if (field->is_inline)
            validate_as(self, outer, field->type, value);
        else if ((field->checks.size || field->type) && !is_apart)
            validate_field(self, outer, field, value);
    }
    if (part)
        part->check(self, type, value);
}

void validate_typed(struct validator *self, const struct type *type, tree *value)
{
    if (tree_is_object(value))
        validate_as(self, type, type, value);
}
