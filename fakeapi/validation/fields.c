/* The walk over a typed value, which follows the words of fixtures/api/validation.txt. */
#include "fakeapi/validation/program.h"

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

static bool holds(struct validator *self, const struct word *word, const struct reading *reading)
{
    const struct checked *it = &reading->it;
    switch (word->meaning) {
    case WORD_IF:
        return sibling_is_set(it, word->argument);
    case WORD_UNLESS:
        return !sibling_is_set(it, word->argument);
    case WORD_SINCE:
        return validator_release(self) >= word->number;
    case WORD_UNTIL:
        return validator_release(self) <= word->number;
    case WORD_UNDER:
        return validator_is_under(self, word->argument);
    case WORD_KIND:
        return is_listed(self->request->resource->kind, word->argument);
    case WORD_ON:
        return text_is(word->argument, self->old ? "update" : "create");
    case WORD_FLAWED:
        return self->causes.count && validator_has_flaw(self, AT("%.*s", TEXT_ARG(word->argument)));
    case WORD_UNFLAWED:
        return self->causes.count == reading->first_cause;
    default:
        assert(word->meaning == WORD_FILLED);
        return *tree_string(it->value, "") != '\0';
    }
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

static void run_check(struct validator *self, const struct check *check, struct reading *reading)
{
    size_t first = self->causes.count;
    check_run(self, check, &reading->it);
    for (size_t i = first; reading->problem.size && i < self->causes.count; i++)
        self->causes.items[i].problem = problem_named(reading->problem);
    if (reading->place.size && first < self->causes.count)
        validator_relocate(self, first, AT("%.*s", TEXT_ARG(reading->place)));
}

/* Returns false at a condition that fails. */
static bool follow_word(struct validator *self, const struct word *word, struct reading *reading)
{
    struct checked *it = &reading->it;
    if (word->starts_line) {
        it->is_present = field_is_present(it->field, it->value);
        it->is_given = false;
        it->condition = reading->problem = reading->place = NO_TEXT;
    }
    it->argument = word->argument;
    switch (word->meaning) {
    case WORD_CHECK:
        run_check(self, word->check, reading);
        return true;
    case WORD_GIVEN:
        it->is_given = true;
        return true;
    case WORD_AS:
        reading->problem = word->argument;
        return true;
    case WORD_AT:
        reading->place = word->argument;
        return true;
    case WORD_STEP:
        reading->step = word->argument;
        return true;
    case WORD_SKIP:
        reading->skips = true;
        return true;
    default:
        if (word->meaning != WORD_SINCE && word->meaning != WORD_UNTIL)
            it->condition = word->whole;
        return holds(self, word, reading);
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

/* What is wrong within a member of the object itself is excused if an update leaves it alone. */
static bool is_left_alone(const struct validator *self, const struct checked *it)
{
    return !self->path.size && self->old && self->old != it->parent &&
           tree_equal(it->value, tree_member(self->old, it->name));
}

static void validate_field(struct validator *self, const struct type *type,
                           const struct field *field, tree *parent, tree *value)
{
    const struct field_program *program = program_of_field(field);
    if (!value && !program->minds_absence)
        return;
    struct reading reading = {.it = {type, field, parent, value, .name = program->name},
                              .first_cause = self->causes.count};
    bool goes_on = true;
    for (const struct word *word = program->words; word < program->words + program->count; word++)
        if (goes_on || word->starts_line)
            goes_on = follow_word(self, word, &reading);
    if (value && field->type && field->shape != FIELD_MAP && !reading.skips &&
        !is_left_alone(self, &reading.it))
        descend(self, field, value,
                reading.step.data ? AT("%.*s", TEXT_ARG(reading.step)) : program->name);
}

void validate_member(struct validator *self, const struct type *type, tree *parent,
                     const char *name)
{
    const struct field *field = type_field(type, text_of(name));
    if (field)
        validate_field(self, type, field, parent, tree_member(parent, name));
}

/* Only the first member that is set is looked into. */
static void validate_choice(struct validator *self, const struct part *part,
                            const struct type *outer, const struct type *type, tree *value)
{
    bool has_chosen = false;
    size_t unseen = 0;
    TREE_EACH (each, value)
        unseen += each.member->value && type_field(type, each.member->key);
    for (struct text rest = text_of(part->choices); unseen && rest.size;) {
        struct text spelling = text_cut(&rest, ',');
        struct text name = text_cut(&spelling, ':');
        const struct field *field = tree_member_at(value, name) ? type_field(type, name) : NULL;
        if (field && has_chosen)
            field_error(self, FIELD_FORBIDDEN,
                        AT("%.*s", TEXT_ARG(spelling.size ? spelling : name)),
                        "may not specify more than 1 %s type", part->noun);
        else if (field)
            validate_field(self, type, field, value, tree_member_at(value, name));
        has_chosen |= field != NULL;
        unseen -= field != NULL;
    }
    /* A later release may have more of them, in the tables or beyond. */
    TREE_EACH (entry, has_chosen ? NULL : value) {
        struct text key = entry.member->key;
        has_chosen |= type_field(type, key) || !type_field(outer, key);
    }
    if (!has_chosen)
        field_error(self, FIELD_REQUIRED, "", "must specify a %s type", part->noun);
}

void validate_typed(struct validator *self, const struct type *type, tree *value)
{
    if (!tree_is_object(value))
        return;
    tree *values[MOST_MEMBERS];
    memset(values, 0, type->members.count * sizeof(tree *));
    TREE_EACH (each, value) {
        int position = type_position(type, each.member->key);
        if (position >= 0)
            values[position] = each.member->value;
    }
    const struct type_program *program = program_of_type(type);
    for (const struct type_step *step = program->steps; step < program->steps + program->count;
         step++) {
        if (step->part && step->part->choices)
            validate_choice(self, step->part, type, step->part_type, value);
        else if (step->part)
            step->part->check(self, step->part_type, value);
        else if (values[step->position] || step->minds_absence)
            validate_field(self, type, type->members.items[step->position], value,
                           values[step->position]);
    }
}
