#include "cel/cel.h"

#include "cel/compiler/checker.h"
#include "cel/compiler/estimate.h"
#include "cel/compiler/literals.h"
#include "cel/compiler/parser.h"
#include "cel/evaluate.h"

#include <assert.h>

struct cel_program {
    struct unit unit;
    struct node *root;
    size_t variable_count, slot_count;
    bool *uses; /* by variable */
    uint64_t estimate;
};

static void release_regex(void *regex)
{
    regex_free(regex);
}

static bool is_foldable(const struct node *node)
{
    for (size_t i = 0; i < node->count; i++)
        if (node->children[i]->kind != NODE_CONSTANT)
            return false;
    return node->kind == NODE_LIST || node->kind == NODE_MAP ||
           (node->kind == NODE_CALL && node_overload(node)->form == FORM_CONVERSION);
}

/* Does now what Kubernetes does only once: constant lists, maps, conversions and patterns. */
static bool prepare(struct cel_program *program, struct node *node, struct error *error)
{
    struct cel_run *constants = &program->unit.constants;
    for (size_t i = 0; i < node->count; i++)
        if (!prepare(program, node->children[i], error))
            return false;
    if (node->kind == NODE_NAME && node->slot < program->variable_count)
        program->uses[node->slot] = true;
    if (is_foldable(node)) {
        struct evaluation evaluation = {constants, .most_cost = CEL_MOST_COST};
        node->value = evaluate(&evaluation, node);
        node->kind = NODE_CONSTANT;
        if (node->value.kind == CEL_ERROR)
            return fail(error, "%s", node->value.text.data);
        if (node->value.kind == CEL_LIST)
            cel_list_seal(node->value);
    }
    if (node->kind != NODE_CALL || node->count < 2 || node->children[1]->kind != NODE_CONSTANT)
        return true;
    const struct cel_overload *overload = node_overload(node);
    struct cel_value second = node->children[1]->value;
    if ((overload->form == FORM_INDEX || overload->form == FORM_OPTIONAL_INDEX) &&
        (second.kind < CEL_BOOL || second.kind > CEL_STRING))
        return fail(error, "invalid qualifier type: %s", cel_kind_name(second.kind));
    if (!overload->takes_regex || second.kind != CEL_STRING)
        return true;
    node->regex = regex_compile(second.text, error);
    cel_adopt(&constants->arena, node->regex, release_regex);
    return node->regex;
}

static bool build(struct cel_program *program, const struct cel_environment *environment,
                  struct buffer *problems)
{
    struct unit *unit = &program->unit;
    program->root = parse_expression(unit);
    if (!unit->problems.count)
        program->slot_count =
            check_types(unit, program->root, environment->variables, environment->count);
    if (!unit->problems.count)
        check_literals(unit, program->root);
    if (unit->problems.count) {
        buffer_add(problems, "compilation failed: ");
        unit_print_problems(unit, problems);
        return false;
    }
    program->estimate = estimate_cost(program->root, environment->count, program->slot_count,
                                      environment->count ? environment->variables->type : NULL);
    struct error error;
    if (prepare(program, program->root, &error))
        return true;
    buffer_printf(problems, "program instantiation failed: %s", error.message);
    return false;
}

struct cel_program *cel_compile(const struct cel_environment *environment, struct text source,
                                struct buffer *problems)
{
    struct cel_program *program = NEW(struct cel_program);
    program->unit.source = source.data ? source : TEXT("");
    program->unit.minor = environment->minor;
    program->variable_count = environment->count;
    program->uses = cel_allocate(&program->unit.constants.arena, environment->count, sizeof(bool));
    bool is_built = build(program, environment, problems);
    program->unit.source = NO_TEXT;
    if (is_built)
        return program;
    cel_program_free(program);
    return NULL;
}

void cel_program_free(struct cel_program *program)
{
    if (!program)
        return;
    cel_run_clear(&program->unit.constants);
    free(program->unit.problems.items);
    free(program);
}

const struct cel_type *cel_program_type(const struct cel_program *program)
{
    return program->root->type;
}

bool cel_program_uses(const struct cel_program *program, size_t variable)
{
    assert(variable < program->variable_count);
    return program->uses[variable];
}

uint64_t cel_program_estimate(const struct cel_program *program)
{
    return program->estimate;
}

struct cel_outcome cel_evaluate(struct cel_run *run, const struct cel_program *program,
                                const struct cel_value *values)
{
    AUTO_FREE struct cel_value *slots = memory_allocate((program->slot_count + 1) * sizeof *slots);
    for (size_t i = 0; i < program->variable_count; i++)
        if (program->uses[i])
            slots[i] = values[i];
    struct evaluation evaluation = {run, slots, .most_cost = CEL_MOST_COST};
    struct cel_value value = evaluate(&evaluation, program->root);
    if (evaluation_is_stopped(&evaluation))
        return (struct cel_outcome){CEL_EXHAUSTED, evaluation.cost, true};
    return (struct cel_outcome){value, evaluation.cost, false};
}

void cel_run_clear(struct cel_run *run)
{
    cel_arena_free(&run->arena);
}
