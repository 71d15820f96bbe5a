#include "cel/compiler/literals.h"

#include "cel/compiler/unifier.h"
#include "cel/library/formatting.h"

enum { FIRST_TO_CHECK_CONSTANTS = 29 };

static const struct cel_type *entry_type(const struct node *member)
{
    return member->is_optional_entry && member->type->element ? member->type->element
                                                              : member->type;
}

static void check_members(struct unit *unit, const struct node *node)
{
    size_t stride = node->kind == NODE_MAP ? 2 : 1;
    struct unifier comparer = {0};
    for (size_t i = stride; i < node->count; i++) {
        const struct cel_type *wanted = entry_type(node->children[i % stride]);
        const struct cel_type *type = entry_type(node->children[i]);
        if (unifier_are_same(&comparer, wanted, type))
            continue;
        unit_complain(unit, node->children[i]->offset, "expected type '%s' but found '%s'",
                      unit_type_name(unit, wanted), unit_type_name(unit, type));
        if (node->kind == NODE_LIST)
            return;
    }
}

static bool is_string(const struct node *node)
{
    return node->kind == NODE_CONSTANT && node->value.kind == CEL_STRING;
}

static void check_format(struct unit *unit, const struct node *call)
{
    const struct node *list = call->children[1];
    if (!is_string(call->children[0]) || list->kind != NODE_LIST)
        return;
    struct cel_arena *arena = &unit->constants.arena;
    const struct cel_type **types = cel_allocate(arena, list->count, sizeof *types);
    for (size_t i = 0; i < list->count; i++)
        types[i] = list->children[i]->type;
    size_t culprit;
    const char *problem =
        cel_format_problem(arena, call->children[0]->value.text, types, list->count, &culprit);
    if (problem)
        unit_complain(unit, (culprit < list->count ? list->children[culprit] : call)->offset, "%s",
                      problem);
}

/* Kubernetes looks at the first argument, though in `matches(a, b)` that is not the pattern. */
static void check_argument(struct unit *unit, const struct node *call)
{
    const struct node *argument = call->children[call->is_method];
    if (argument->kind != NODE_CONSTANT)
        return;
    const struct cel_overload *overload = node_overload(call);
    bool is_valid;
    if (overload->takes_regex) {
        struct error ignored;
        struct regex *regex = regex_compile(argument->value.text, &ignored);
        is_valid = regex;
        regex_free(regex);
    } else {
        struct cel_call trial = {&unit->constants, &argument->value, .count = 1};
        is_valid = overload->run(&trial).kind != CEL_ERROR;
    }
    if (!is_valid)
        unit_complain(unit, argument->offset, "invalid %s argument", call->name);
}

static void check_node(struct unit *unit, const struct node *node, bool may_mix)
{
    if ((node->kind == NODE_LIST || node->kind == NODE_MAP) && !may_mix)
        check_members(unit, node);
    if (node->kind == NODE_CALL && node_overload(node)->price == PRICE_FORMAT) {
        check_format(unit, node);
        may_mix = true;
    }
    if (node->kind == NODE_CALL && unit->minor >= FIRST_TO_CHECK_CONSTANTS &&
        text_in_list(text_of(node->name), "duration,timestamp,matches"))
        check_argument(unit, node);
    for (size_t i = 0; i < node->count; i++)
        check_node(unit, node->children[i], may_mix);
}

void check_literals(struct unit *unit, const struct node *root)
{
    check_node(unit, root, false);
}
