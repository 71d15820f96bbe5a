#include "cel/compiler/checker.h"

#include "cel/compiler/unifier.h"
#include "cel/values/schema.h"

struct checker {
    struct unit *unit;
    struct cel_arena *arena;
    struct unifier unifier;
    VECTOR(struct cel_variable) scope; /* by slot */
    size_t slot_count;
};

static const struct cel_type *check(struct checker *self, struct node *node);

static const char *name_of(struct checker *self, const struct cel_type *type)
{
    return unit_type_name(self->unit, unifier_resolve(&self->unifier, type, true));
}

static bool fits(struct checker *self, const struct cel_type *a, const struct cel_type *b)
{
    return unifier_fit(&self->unifier, &a, &b, 1);
}

static void mismatch(struct checker *self, const struct node *node, const struct cel_type *wanted)
{
    unit_complain(self->unit, node->offset, "expected type '%s' but found '%s'",
                  name_of(self, wanted), name_of(self, node->type));
}

static void expect(struct checker *self, const struct node *node, const struct cel_type *wanted)
{
    if (!fits(self, wanted, node->type))
        mismatch(self, node, wanted);
}

static const struct cel_type *undeclared(struct checker *self, const struct node *node)
{
    unit_complain(self->unit, node->offset, "undeclared reference to '%s' (in container '')",
                  node->name);
    return cel_type_of(CEL_ERROR);
}

static void declare(struct checker *self, const char *name, const struct cel_type *type)
{
    VECTOR_PUSH(&self->scope, (struct cel_variable){name, type});
    self->slot_count = MAX(self->slot_count, self->scope.count);
}

/* Appends "a.b.c", if the node is no more than that. */
static bool spell_name(struct buffer *out, const struct node *node)
{
    if (node->kind == NODE_SELECT) {
        if (node->is_test || node->is_optional || !spell_name(out, node->children[0]))
            return false;
        buffer_put(out, '.');
    } else if (node->kind != NODE_NAME) {
        return false;
    }
    buffer_add(out, node->name);
    return true;
}

/* If the node spells the name of a variable or a type, it is made that. Returns its type, or NULL.
 */
static const struct cel_type *look_up(struct checker *self, struct node *node)
{
    AUTO_BUFFER name = {0};
    if (!spell_name(&name, node))
        return NULL;
    for (size_t slot = self->scope.count; slot--;) {
        if (string_equal(self->scope.items[slot].name, name.data)) {
            node->kind = NODE_NAME;
            node->count = 0;
            node->slot = slot;
            return self->scope.items[slot].type;
        }
    }
    for (enum cel_kind kind = 0; kind <= CEL_CIDR; kind++) {
        if (string_equal(cel_kind_name(kind), name.data)) {
            node->kind = NODE_CONSTANT;
            node->count = 0;
            node->value = CEL_VALUE(CEL_TYPE, .named = kind);
            return cel_type_holding(self->arena, CEL_TYPE, NULL, cel_type_of(kind));
        }
    }
    return NULL;
}

static const struct cel_type *field_type(struct checker *self, const struct node *node,
                                         const struct cel_type *object)
{
    enum { FIRST_WITH_BARE_KEYWORDS = 31 };
    const struct cel_field *field = map_get(object->fields, text_of(node->name));
    if (!field && cel_is_reserved(text_of(node->name)) &&
        self->unit->minor >= FIRST_WITH_BARE_KEYWORDS)
        field = map_get(object->fields, text_of(cel_printf(self->arena, "__%s__", node->name)));
    if (field && !field->type->is_hidden)
        return field->type;
    unit_complain(self->unit, node->offset, "undefined field '%s'", node->name);
    return cel_type_of(CEL_ERROR);
}

static const struct cel_type *check_selection(struct checker *self, struct node *node)
{
    const struct cel_type *from =
        unifier_resolve(&self->unifier, check(self, node->children[0]), false);
    const struct cel_type *result = cel_type_of(CEL_DYN);
    bool is_optional = from->kind == CEL_OPTIONAL;
    if (is_optional)
        from = from->element;
    if (from->kind == CEL_MAP)
        result = from->element;
    else if (from->kind == CEL_OBJECT)
        result = field_type(self, node, from);
    else if (from->kind == CEL_PARAMETER)
        fits(self, result, from);
    else if (from->kind != CEL_DYN && from->kind != CEL_ERROR)
        unit_complain(self->unit, node->offset, "type '%s' does not support field selection",
                      name_of(self, from));
    if (node->is_test)
        return cel_type_of(CEL_BOOL);
    if (is_optional || node->is_optional)
        return cel_type_holding(self->arena, CEL_OPTIONAL, NULL, result);
    return result;
}

/* The first of `signature` and those after it that the release has. */
static const struct cel_signature *available(const struct checker *self,
                                             const struct cel_signature *signature)
{
    while (signature && signature->overload->since > self->unit->minor)
        signature = signature->next;
    return signature;
}

/* Makes `sets.contains(a, b)` a call of that name, and no method of `sets`. */
static void qualify(struct checker *self, struct node *node)
{
    AUTO_BUFFER name = {0};
    if (!node->is_method || !spell_name(&name, node->children[0]))
        return;
    buffer_printf(&name, ".%s", node->name);
    if (!available(self, cel_find_function(name.data)))
        return;
    node->name = cel_keep(self->arena, &name).data;
    node->is_method = false;
    node->children++;
    node->count--;
}

static const struct cel_type *no_overload(struct checker *self, const struct node *node)
{
    AUTO_BUFFER given = {0};
    if (node->is_method)
        buffer_printf(&given, "%s.", name_of(self, node->children[0]->type));
    buffer_put(&given, '(');
    for (size_t i = node->is_method; i < node->count; i++)
        buffer_printf(&given, "%s%s", i > node->is_method ? ", " : "",
                      name_of(self, node->children[i]->type));
    unit_complain(self->unit, node->offset, "found no matching overload for '%s' applied to '%s)'",
                  node->name, given.data);
    return cel_type_of(CEL_ERROR);
}

/* The type of the call's result by this signature, or NULL if that does not fit. */
static const struct cel_type *try_signature(struct checker *self, const struct node *node,
                                            const struct cel_signature *signature)
{
    if (signature->is_method != node->is_method || signature->count != node->count)
        return NULL;
    const struct cel_type *given[CEL_MOST_ARGUMENTS], *wanted[CEL_MOST_ARGUMENTS], *fresh[2] = {0};
    for (size_t i = 0; i < node->count; i++) {
        given[i] = node->children[i]->type;
        wanted[i] = unifier_instantiate(&self->unifier, signature->arguments[i], fresh);
    }
    if (!unifier_fit(&self->unifier, given, wanted, node->count))
        return NULL;
    return unifier_resolve(&self->unifier,
                           unifier_instantiate(&self->unifier, signature->result, fresh), false);
}

static const struct cel_type *check_call(struct checker *self, struct node *node)
{
    qualify(self, node);
    for (size_t i = node->is_method; i < node->count; i++)
        check(self, node->children[i]);
    if (node->is_method)
        check(self, node->children[0]);
    const struct cel_signature *first = available(self, cel_find_function(node->name));
    if (!first)
        return undeclared(self, node);
    bool is_logical = first->overload->form == FORM_AND || first->overload->form == FORM_OR;
    for (size_t i = 0; is_logical && i < node->count; i++)
        expect(self, node->children[i], cel_type_of(CEL_BOOL));
    VECTOR(const struct cel_signature *) chosen = {0};
    const struct cel_type *result = NULL;
    for (const struct cel_signature *each = first; each; each = available(self, each->next)) {
        const struct cel_type *type = try_signature(self, node, each);
        if (!type)
            continue;
        VECTOR_PUSH(&chosen, each);
        result =
            !result || unifier_are_same(&self->unifier, type, result) ? type : cel_type_of(CEL_DYN);
    }
    if (!result)
        return is_logical ? cel_type_of(CEL_ERROR) : no_overload(self, node);
    cel_adopt(self->arena, chosen.items, free);
    node->signatures = chosen.items;
    node->signature_count = chosen.count;
    return result;
}

/* A type for both `so_far`, which may be NULL, and this member of a list or a map. */
static const struct cel_type *join(struct checker *self, const struct cel_type *so_far,
                                   struct node *member)
{
    const struct cel_type *type = check(self, member);
    if (member->is_optional_entry && type->kind == CEL_OPTIONAL)
        type = type->element;
    else if (member->is_optional_entry && type->kind != CEL_DYN)
        mismatch(self, member, cel_type_holding(self->arena, CEL_OPTIONAL, NULL, type));
    if (!so_far)
        return type;
    return fits(self, so_far, type) ? unifier_more_general(&self->unifier, so_far, type)
                                    : cel_type_of(CEL_DYN);
}

static const struct cel_type *check_container(struct checker *self, struct node *node)
{
    const struct cel_type *key = NULL, *element = NULL;
    bool is_map = node->kind == NODE_MAP;
    for (size_t i = 0; i < node->count; i++) {
        if (is_map && i % 2 == 0)
            key = join(self, key, node->children[i]);
        else
            element = join(self, element, node->children[i]);
    }
    if (is_map && !key)
        key = unifier_new_parameter(&self->unifier);
    return cel_type_holding(self->arena, is_map ? CEL_MAP : CEL_LIST, key,
                            element ? element : unifier_new_parameter(&self->unifier));
}

static const struct cel_type *check_loop(struct checker *self, struct node *node)
{
    struct node **parts = node->children;
    check(self, parts[LOOP_RANGE]);
    const struct cel_type *accumulator = check(self, parts[LOOP_START]);
    const struct cel_type *range = unifier_resolve(&self->unifier, parts[LOOP_RANGE]->type, false);
    const struct cel_type *key = cel_type_of(CEL_DYN), *element = key;
    if (range->kind == CEL_LIST || range->kind == CEL_MAP) {
        key = range->key ? range->key : cel_type_of(CEL_INT);
        element = range->element;
    } else if (range->kind == CEL_PARAMETER) {
        fits(self, key, range);
    } else if (range->kind != CEL_DYN && range->kind != CEL_ERROR) {
        unit_complain(self->unit, parts[LOOP_RANGE]->offset,
                      "expression of type '%s' cannot be range of a comprehension (must be list, "
                      "map, or dynamic)",
                      name_of(self, range));
        key = cel_type_of(CEL_ERROR);
        element = key;
    }
    node->slot = self->scope.count;
    declare(self, node->name, accumulator);
    declare(self, node->variables[0], node->variables[1] || range->key ? key : element);
    declare(self, node->variables[1], element);
    check(self, parts[LOOP_CONDITION]);
    check(self, parts[LOOP_STEP]);
    expect(self, parts[LOOP_STEP], accumulator);
    self->scope.count = node->slot + 1;
    const struct cel_type *result = check(self, parts[LOOP_RESULT]);
    self->scope.count = node->slot;
    return result;
}

static const struct cel_type *type_of(struct checker *self, struct node *node)
{
    switch (node->kind) {
    case NODE_CONSTANT:
        return cel_type_of(node->value.kind);
    case NODE_NAME:
    case NODE_SELECT: {
        const struct cel_type *type = look_up(self, node);
        if (type)
            return type;
        return node->kind == NODE_NAME ? undeclared(self, node) : check_selection(self, node);
    }
    case NODE_CALL:
        return check_call(self, node);
    case NODE_LOOP:
        return check_loop(self, node);
    default:
        return check_container(self, node);
    }
}

/* An accumulator keeps its parameters, so that each use of it may still widen them. */
static const struct cel_type *check(struct checker *self, struct node *node)
{
    node->type = type_of(self, node);
    const struct cel_type *resolved = unifier_resolve(&self->unifier, node->type, false);
    if (node->kind != NODE_NAME || self->unifier.is_overwhelmed)
        node->type = resolved;
    return node->type;
}

static void finish(struct checker *self, struct node *node)
{
    node->type = unifier_resolve(&self->unifier, node->type, true);
    for (size_t i = 0; i < node->count; i++)
        finish(self, node->children[i]);
}

size_t check_types(struct unit *unit, struct node *root, const struct cel_variable *variables,
                   size_t count)
{
    struct cel_arena *arena = &unit->constants.arena;
    struct checker self = {unit, arena, .unifier.arena = arena};
    for (size_t i = 0; i < count; i++)
        declare(&self, variables[i].name, variables[i].type);
    check(&self, root);
    finish(&self, root);
    if (self.unifier.is_overwhelmed) {
        unit->problems.count = 0;
        unit_complain(unit, 0, "the expression's types are too complex for kubetape to check");
    }
    unifier_free(&self.unifier);
    free(self.scope.items);
    return self.slot_count;
}
