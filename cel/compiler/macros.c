/* Each macro becomes the same tree as in Kubernetes, since costs and messages follow from that. */
#include "cel/compiler/macros.h"

/* No expression can spell these names. */
#define ACCUMULATOR "@result"
#define BOUND "@input"

/* A macro's call, taken apart. */
struct use {
    struct unit *unit;
    size_t offset;
    struct node *range, *filter, *body;
    const char *variables[2];
};

static struct node *name(const struct use *use, const char *variable)
{
    return node_name(use->unit, use->offset, variable);
}

static struct node *constant(const struct use *use, struct cel_value value)
{
    return node_constant(use->unit, use->offset, value);
}

static struct node *call(const struct use *use, const char *function, struct node *first,
                         struct node *second)
{
    return node_call(use->unit, use->offset, function, first, second, NULL);
}

static struct node *method(const struct use *use, const char *function, struct node *receiver,
                           struct node *argument)
{
    struct node *node = call(use, function, receiver, argument);
    node->is_method = true;
    return node;
}

static struct node *empty(const struct use *use, enum node_kind kind)
{
    return node_new(use->unit, kind, use->offset, NULL, 0);
}

/* The condition may be NULL for `true`, and the result for the accumulator. */
static struct node *loop(const struct use *use, struct node *start, struct node *condition,
                         struct node *step, struct node *result)
{
    if (use->filter)
        step =
            node_call(use->unit, use->offset, "_?_:_", use->filter, step, name(use, ACCUMULATOR));
    struct node *parts[LOOP_PARTS] = {use->range, start,
                                      condition ? condition : constant(use, cel_bool(true)), step,
                                      result ? result : name(use, ACCUMULATOR)};
    struct node *node = node_new(use->unit, NODE_LOOP, use->offset, parts, LOOP_PARTS);
    node->name = ACCUMULATOR;
    memcpy(node->variables, use->variables, sizeof node->variables);
    return node;
}

/* `result`, in which `variable` has a value: a loop over nothing. */
static struct node *bind(const struct use *use, const char *variable, struct node *value,
                         struct node *result)
{
    struct use bare = {use->unit, use->offset, empty(use, NODE_LIST), .variables = {"#unused"}};
    struct node *node =
        loop(&bare, value, constant(use, cel_bool(false)), name(use, variable), result);
    node->name = variable;
    return node;
}

static struct node *all(struct use *use)
{
    return loop(use, constant(use, cel_bool(true)),
                call(use, "@not_strictly_false", name(use, ACCUMULATOR), NULL),
                call(use, "_&&_", name(use, ACCUMULATOR), use->body), NULL);
}

static struct node *exists(struct use *use)
{
    struct node *not_yet = call(use, "!_", name(use, ACCUMULATOR), NULL);
    return loop(use, constant(use, cel_bool(false)),
                call(use, "@not_strictly_false", not_yet, NULL),
                call(use, "_||_", name(use, ACCUMULATOR), use->body), NULL);
}

static struct node *exists_one(struct use *use)
{
    use->filter = use->body;
    return loop(use, constant(use, cel_int(0)), NULL,
                call(use, "_+_", name(use, ACCUMULATOR), constant(use, cel_int(1))),
                call(use, "_==_", name(use, ACCUMULATOR), constant(use, cel_int(1))));
}

static struct node *to_list(struct use *use)
{
    struct node *one = node_new(use->unit, NODE_LIST, use->offset, &use->body, 1);
    return loop(use, empty(use, NODE_LIST), NULL, call(use, "_+_", name(use, ACCUMULATOR), one),
                NULL);
}

static struct node *filter(struct use *use)
{
    use->filter = use->body;
    use->body = name(use, use->variables[0]);
    return to_list(use);
}

static struct node *to_map(struct use *use)
{
    return loop(use, empty(use, NODE_MAP), NULL,
                node_call(use->unit, use->offset, "cel.@mapInsert", name(use, ACCUMULATOR),
                          name(use, use->variables[0]), use->body),
                NULL);
}

static struct node *to_entries(struct use *use)
{
    return loop(use, empty(use, NODE_MAP), NULL,
                call(use, "cel.@mapInsert", name(use, ACCUMULATOR), use->body), NULL);
}

static struct node *sort_by(struct use *use)
{
    struct node *list = use->range;
    use->range = name(use, BOUND);
    return bind(use, BOUND, list,
                method(use, "@sortByAssociatedKeys", name(use, BOUND), to_list(use)));
}

static struct node *flat_map_optional(struct use *use)
{
    struct node *inner =
        bind(use, use->variables[0], method(use, "value", name(use, BOUND), NULL), use->body);
    return bind(use, BOUND, use->range,
                node_call(use->unit, use->offset, "_?_:_",
                          method(use, "hasValue", name(use, BOUND), NULL), inner,
                          call(use, "optional.none", NULL, NULL)));
}

static struct node *map_optional(struct use *use)
{
    use->body = call(use, "optional.of", use->body, NULL);
    return flat_map_optional(use);
}

/* The arguments are the variables, a filter if it `may_filter`, and the body. */
static const struct macro {
    const char *names;
    size_t variable_count;
    struct node *(*expand)(struct use *use);
    bool may_filter;
    int since;
} macros[] = {
    {"all", 1, all, false, 0},
    {"exists", 1, exists, false, 0},
    {"exists_one", 1, exists_one, false, 0},
    {"map", 1, to_list, true, 0},
    {"filter", 1, filter, false, 0},
    {"optMap", 1, map_optional, false, 28},
    {"optFlatMap", 1, flat_map_optional, false, 28},
    {"all", 2, all, false, 32},
    {"exists", 2, exists, false, 32},
    {"exists_one,existsOne", 2, exists_one, false, 32},
    {"transformList", 2, to_list, true, 32},
    {"transformMap", 2, to_map, true, 32},
    {"transformMapEntry", 2, to_entries, true, 32},
    {"sortBy", 1, sort_by, false, 34},
};

static struct node *expand(struct unit *unit, const struct macro *macro, struct node *node)
{
    struct use use = {unit, node->offset, node->children[0],
                      .body = node->children[node->count - 1]};
    if (node->count == macro->variable_count + 3)
        use.filter = node->children[node->count - 2];
    for (size_t i = 0; i < macro->variable_count; i++) {
        const struct node *variable = node->children[1 + i];
        if (variable->kind != NODE_NAME) {
            unit_complain(unit, variable->offset, "argument must be a simple name");
            return NULL;
        }
        if (i && string_equal(variable->name, use.variables[0])) {
            unit_complain(unit, variable->offset, "duplicate variable name: %s", variable->name);
            return NULL;
        }
        use.variables[i] = variable->name;
    }
    struct node *expanded = macro->expand(&use);
    expanded->height = node->height;
    return expanded;
}

static struct node *expand_has(struct unit *unit, struct node *node)
{
    struct node *selection = node->children[0];
    if (selection->kind != NODE_SELECT || selection->is_optional) {
        unit_complain(unit, selection->offset, "invalid argument to has() macro");
        return NULL;
    }
    selection->is_test = true;
    selection->offset = node->offset;
    return selection;
}

struct node *macro_expand(struct unit *unit, struct node *node)
{
    if (!node->is_method)
        return string_equal(node->name, "has") && node->count == 1 ? expand_has(unit, node) : node;
    ARRAY_EACH (macro, macros) {
        size_t least = macro->variable_count + 2;
        if (text_in_list(text_of(node->name), macro->names) && unit->minor >= macro->since &&
            node->count >= least && node->count <= least + macro->may_filter)
            return expand(unit, macro, node);
    }
    return node;
}
