#include "fakeapi/schema/compiled.h"

void compiled_schema_free(struct compiled_schema *self)
{
    map_clear(&self->parts, NULL);
    cel_arena_free(&self->arena);
}

static struct map_entry *slot_of(struct compiled_schema *self, tree *source)
{
    return map_slot(&self->parts, (struct text){(const char *)&source, sizeof source});
}

static void release_regex(void *regex)
{
    regex_free(regex);
}

struct regex *compiled_pattern(struct compiled_schema *self, tree *pattern)
{
    struct map_entry *slot = slot_of(self, pattern);
    struct error ignored;
    if (!slot->value) {
        slot->value = regex_compile(text_of(tree_string(pattern, "")), &ignored);
        if (slot->value)
            cel_adopt(&self->arena, slot->value, release_regex);
    }
    return slot->value;
}

static void release_program(void *program)
{
    cel_program_free(program);
}

/* `prefix` starts the compiler's complaints, and `mismatch` is said if it gives no `wanted`. */
static struct compiled_expression compile(struct cel_arena *arena,
                                          const struct cel_environment *environment, tree *source,
                                          enum cel_kind wanted, const char *prefix,
                                          const char *mismatch)
{
    struct text text = tree_as_text(source);
    if (!text_trim(text).size)
        return (struct compiled_expression){0};
    AUTO_BUFFER problems = {0};
    buffer_add(&problems, prefix);
    struct cel_program *program = cel_compile(environment, text, &problems);
    if (!program)
        return (struct compiled_expression){.problem = cel_keep(arena, &problems).data};
    cel_adopt(arena, program, release_program);
    if (cel_program_type(program)->kind != wanted)
        return (struct compiled_expression){.problem = mismatch};
    return (struct compiled_expression){.program = program};
}

const struct compiled_rules *compiled_rules(struct compiled_schema *self, tree *node,
                                            bool is_resource, int minor)
{
    struct map_entry *slot = slot_of(self, node);
    if (slot->value)
        return slot->value;
    tree *rules = tree_member(node, RULES_KEY);
    struct compiled_rules *compiled = cel_allocate(
        &self->arena, 1, sizeof *compiled + tree_length(rules) * sizeof *compiled->rules);
    const struct cel_type *type = cel_type_of_schema(&self->arena, node, is_resource);
    const struct cel_type *optional = cel_type_holding(&self->arena, CEL_OPTIONAL, NULL, type);
    compiled->type = type;
    TREE_ELEMENTS (rule, rules) {
        bool is_optional = tree_as_bool(tree_member(rule, "optionalOldSelf"));
        const struct cel_variable variables[RULE_VARIABLE_COUNT] = {
            {"self", type}, {"oldSelf", is_optional ? optional : type}};
        struct cel_environment environment = {minor, variables, COUNT(variables)};
        struct compiled_rule *each = &compiled->rules[rule_index];
        each->rule = compile(&self->arena, &environment, tree_member(rule, "rule"), CEL_BOOL, "",
                             "cel expression must evaluate to a bool");
        if (each->rule.program)
            each->message = compile(
                &self->arena, &environment, tree_member(rule, "messageExpression"), CEL_STRING,
                "messageExpression ", "messageExpression must evaluate to a string");
    }
    slot->value = compiled;
    return compiled;
}
