#include "fakeapi/validation/program.h"

#include <assert.h>

static struct word read_word(struct text whole)
{
    static const char *const names[WORD_CHECK] = {"if",    "unless", "since",  "until",    "under",
                                                  "kind",  "on",     "flawed", "unflawed", "filled",
                                                  "given", "as",     "at",     "step",     "skip"};
    struct word word = {.whole = whole, .argument = whole};
    struct text name = text_cut(&word.argument, '=');
    while (word.meaning < WORD_CHECK && !text_is(name, names[word.meaning]))
        word.meaning++;
    if (word.meaning == WORD_CHECK)
        word.check = check_find(name);
    text_to_integer(word.argument, &word.number);
    return word;
}

const struct field_program *program_of_field(const struct field *field)
{
    if (field->program)
        return field->program;
    struct field_program *program = NEW(struct field_program);
    assert(field->name.size < sizeof program->name);
    memcpy(program->name, field->name.data, field->name.size);
    TEXT_EACH (line, field->checks, '\n') {
        size_t first = program->count;
        TEXT_EACH (whole, text_trim(line), ' ') {
            struct word word = read_word(whole);
            word.starts_line = program->count == first;
            program->minds_absence |=
                word.meaning == WORD_GIVEN || (word.check && check_minds_absence(word.check));
            program =
                memory_resize(program, sizeof *program + (program->count + 1) * sizeof word, 1);
            program->words[program->count++] = word;
        }
    }
    ((struct field *)field)->program = program;
    return program;
}

static void add_step(struct type_program **program, struct type_step step)
{
    size_t count = (*program)->count++;
    *program = memory_resize(*program, sizeof **program + (count + 1) * sizeof step, 1);
    (*program)->steps[count] = step;
}

/* `type` is `outer`, or one that it has inline. */
static void add_steps(struct type_program **program, const struct type *outer,
                      const struct type *type)
{
    const struct part *part = part_find(type->name);
    VECTOR_EACH (field, &type->fields) {
        bool is_apart = text_is(field->name, "metadata") ||
                        (field->type && text_is(field->name, "status")) || (part && part->choices);
        if (is_apart)
            continue;
        if (field->type && field->is_inline)
            add_steps(program, outer, field->type);
        else if (field->checks.size || field->type)
            add_step(program,
                     (struct type_step){type_position(outer, field->name),
                                        .minds_absence = program_of_field(field)->minds_absence});
    }
    if (part)
        add_step(program, (struct type_step){.position = -1, .part = part, .part_type = type});
}

const struct type_program *program_of_type(const struct type *type)
{
    if (!type->program) {
        struct type_program *program = NEW(struct type_program);
        add_steps(&program, type, type);
        ((struct type *)type)->program = program;
    }
    return type->program;
}
