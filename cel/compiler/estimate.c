/* This agrees with Kubernetes where that is odd, too: a rule must be refused here if and only if it
 * is there. The formulas are those of cel-go's checker/cost.go and apiserver's cel/library/cost.go.
 */
#include "cel/compiler/estimate.h"

#include "cel/library/cost.h"

#define UNKNOWN UINT64_MAX

/* Where in the schema a value comes from. Kubernetes follows a path of names from the subject's
 * type, and skips the first name, whatever that is. */
struct place {
    bool has_path;
    const struct cel_type *type; /* NULL if the path leads nowhere */
};

struct estimate {
    uint64_t cost;
    struct place place;
    bool has_size;
    uint64_t size;
    bool has_entries; /* the sizes of what a list or map that the expression made holds */
    uint64_t key_size, value_size;
};

struct estimator {
    const struct cel_type *subject;
    struct estimate *slots;
};

static struct estimate estimate(struct estimator *self, const struct node *node);

/* The place one name further, which `inner` is if the path has begun. */
static struct place further(const struct estimator *self, struct place place,
                            const struct cel_type *inner)
{
    return (struct place){true, place.has_path ? inner : self->subject};
}

static struct place of_elements(const struct estimator *self, struct place place)
{
    return further(self, place, place.type ? place.type->element : NULL);
}

static uint64_t size_of(const struct estimate *value)
{
    return value->has_size ? value->size : UNKNOWN;
}

static void set_size(struct estimate *value, uint64_t size)
{
    value->size = value->has_size ? MAX(value->size, size) : size;
    value->has_size = true;
}

static void unite_entries(struct estimate *result, const struct estimate *a,
                          const struct estimate *b)
{
    if (!a->has_entries || !b->has_entries)
        return;
    result->has_entries = true;
    result->key_size = MAX(a->key_size, b->key_size);
    result->value_size = MAX(a->value_size, b->value_size);
}

static bool is_scalar(const struct cel_type *type)
{
    if (type->kind == CEL_OPTIONAL)
        return is_scalar(type->element);
    return (type->kind >= CEL_BOOL && type->kind <= CEL_DOUBLE) || type->kind == CEL_DURATION ||
           type->kind == CEL_TIMESTAMP;
}

static bool is_text(const struct cel_type *type)
{
    return type && (type->kind == CEL_STRING || type->kind == CEL_BYTES);
}

/* A call that is being estimated. */
struct call {
    const struct node *node;
    const struct cel_signature *signature;
    struct estimate args[CEL_MOST_ARGUMENTS];
    uint64_t element_size; /* of its receiver's elements */
};

/* Whether the call has such an argument, and it is an integer constant. */
static bool is_integer(const struct call *call, size_t index)
{
    const struct node *node = index < call->node->count ? call->node->children[index] : NULL;
    return node && node->kind == NODE_CONSTANT && node->value.kind == CEL_INT;
}

/* That constant, but no less than 0; or else `otherwise`. */
static uint64_t count_in(const struct call *call, size_t index, uint64_t otherwise)
{
    if (!is_integer(call, index))
        return otherwise;
    return (uint64_t)MAX(call->node->children[index]->value.integer, 0);
}

static uint64_t replaced_size(const struct call *call)
{
    uint64_t size = size_of(&call->args[0]), new = size_of(&call->args[2]);
    uint64_t least_old = call->node->children[1]->kind == NODE_CONSTANT ? call->args[1].size : 0;
    if (!least_old)
        return cost_add(cost_times(cost_add(size, 1), new), size);
    if (new <= least_old)
        return size;
    return cost_times(size / least_old + (size % least_old != 0), new);
}

static uint64_t joined_size(const struct call *call)
{
    uint64_t count = size_of(&call->args[0]);
    uint64_t size =
        call->node->children[0]->type->element ? cost_times(count, call->element_size) : 0;
    if (call->node->count > 1 && count)
        size = cost_add(size, cost_times(size_of(&call->args[1]), count - 1));
    return size;
}

/* For a function that makes a list of `size` elements, each at the cost `factor`. */
static uint64_t list_cost(struct estimate *result, uint64_t size, double factor)
{
    set_size(result, size);
    return cost_add(cost_scale(size, factor), 1 + COST_OF_LIST);
}

static uint64_t comparison_cost(const struct call *call, uint64_t a, uint64_t b)
{
    enum cel_kind kind = call->node->children[0]->type->kind;
    if (string_equal(call->node->name, "_==_") && kind == call->node->children[1]->type->kind &&
        kind >= CEL_IP && kind <= CEL_DECISION)
        return kind == CEL_FORMAT                          ? 7
               : kind == CEL_URL && call->args[1].has_size ? cost_scan(b)
                                                           : 1;
    return cost_scan(MIN(a, b));
}

/* The cost of the function itself. Sets the size of the result, if it is known. */
static uint64_t function_cost(const struct call *call, struct estimate *result)
{
    uint64_t a = size_of(&call->args[0]), b = size_of(&call->args[1]);
    const struct cel_type *const *declared = call->signature->arguments;
    size_t last = call->node->count - 1;
    switch (call->signature->overload->price) {
    case PRICE_COMPARISON:
        return comparison_cost(call, a, b);
    case PRICE_CONCATENATION:
    case PRICE_APPEND:
        set_size(result, cost_add(a, b));
        unite_entries(result, &call->args[0], &call->args[1]);
        return is_text(declared[0]) ? cost_scan(cost_add(a, b)) : 1;
    case PRICE_IN_LIST:
        return cost_scale(b, 1);
    case PRICE_AFFIX:
        return cost_scan(b);
    case PRICE_CONTAINS:
        return cost_times(cost_scan(a), cost_scan(b));
    case PRICE_FIND:
        set_size(result, a);
        return cost_of_search(a, b);
    case PRICE_MATCHES:
        return cost_of_search(a, b);
    case PRICE_TO_BYTES:
        set_size(result, a * 4);
        return cost_scan(a);
    case PRICE_QUOTE:
        set_size(result, a * 2 + 2);
        return cost_scan(a);
    case PRICE_FROM_BYTES:
    case PRICE_REWRITE:
        set_size(result, a);
        return cost_scan(a);
    case PRICE_FORMAT:
    case PRICE_PARSE:
        return cost_scan(a);
    case PRICE_PARSE_TWICE:
        return cost_scale(a, 0.2);
    case PRICE_DYN:
        *result = call->args[0];
        result->place = (struct place){0};
        return 1;
    case PRICE_SUBSET:
        return cost_add(cost_scale(cost_times(a, b), 1), 1);
    case PRICE_SAME_SET:
        return cost_add(cost_scale(cost_times(a, b), 2), 1);
    case PRICE_SLICE:
        return list_cost(result, count_in(call, 2, a) - count_in(call, 1, 0), 1);
    case PRICE_RANGE:
        return list_cost(result, count_in(call, 0, UNKNOWN), 1);
    case PRICE_REVERSE:
        return list_cost(result, a, 1);
    case PRICE_FLATTEN:
        return list_cost(result, a, last ? (double)count_in(call, 1, UNKNOWN) : 1);
    case PRICE_DISTINCT:
    case PRICE_SORT:
        a = size_of(&call->args[last]);
        return list_cost(result, cost_times(a, a), is_text(declared[last]->element) ? 2.1 : 2);
    case PRICE_TRAVERSAL: {
        const struct cel_type *element = call->node->children[0]->type->element;
        if (!element)
            return cost_scan(a);
        return cost_times(a, is_text(element) ? cost_add(1, cost_scan(call->element_size)) : 1);
    }
    case PRICE_REPLACE:
        set_size(result, replaced_size(call));
        return cost_scale(a, 0.2);
    case PRICE_SPLIT:
        set_size(result, is_integer(call, 2) ? call->node->children[2]->value.natural : a);
        return cost_scale(a, 0.2);
    case PRICE_JOIN:
        set_size(result, joined_size(call));
        return cost_scan(result->size);
    case PRICE_CONTAINS_IP:
        return cost_add(4, is_text(declared[1]) ? cost_scan(b) : 0);
    case PRICE_CONTAINS_CIDR:
        return cost_add(7, is_text(declared[1]) ? cost_scan(b) : 0);
    case PRICE_VALIDATE:
        return cost_scale(cost_scan(b), 32);
    case PRICE_SELECTOR:
        return cost_of_selector(b);
    case PRICE_AUTHORIZE:
        return COST_OF_AUTHORIZING;
    default:
        return 1;
    }
}

static void estimate_index(struct estimator *self, const struct call *call, struct estimate *result)
{
    if (call->signature->arguments[0]->kind == CEL_OPTIONAL)
        return;
    result->has_size = call->args[0].has_entries;
    result->size = call->args[0].value_size;
    result->place = of_elements(self, call->args[0].place);
}

static struct estimate estimate_call(struct estimator *self, const struct node *node)
{
    struct call call = {.node = node};
    struct estimate result = {0}, *args = call.args;
    uint64_t arguments = 0, function = 0;
    for (size_t i = 0; i < node->count; i++) {
        args[i] = estimate(self, node->children[i]);
        arguments = cost_add(arguments, args[i].cost);
    }
    const struct cel_type *receiver = args[0].place.type;
    call.element_size = receiver && receiver->element ? receiver->element->most_elements : UNKNOWN;
    enum cel_form form = node_overload(node)->form;
    if (form == FORM_CONDITIONAL) {
        arguments = cost_add(args[0].cost, MAX(args[1].cost, args[2].cost));
        set_size(&result, MAX(size_of(&args[1]), size_of(&args[2])));
        unite_entries(&result, &args[1], &args[2]);
    } else if (form != FORM_AND && form != FORM_OR) {
        for (size_t i = 0; i < node->signature_count; i++) {
            call.signature = node->signatures[i];
            uint64_t cost = function_cost(&call, &result);
            function = MAX(function, cost);
            if (form == FORM_INDEX)
                estimate_index(self, &call, &result);
        }
    }
    result.cost = cost_add(arguments, function);
    return result;
}

static struct estimate estimate_selection(struct estimator *self, const struct node *node)
{
    struct estimate operand = estimate(self, node->children[0]), result = {.cost = operand.cost};
    enum cel_kind from = node->children[0]->type->kind;
    if (node->is_test)
        return result;
    result.cost = cost_add(result.cost, node->is_optional || from == CEL_MAP || from == CEL_OBJECT);
    const struct cel_type *object = operand.place.type;
    const struct cel_field *field =
        object && object->fields ? map_get(object->fields, text_of(node->name)) : NULL;
    if (!node->is_optional)
        result.place = further(self, operand.place, field ? field->type : NULL);
    return result;
}

static struct estimate estimate_container(struct estimator *self, const struct node *node)
{
    bool is_map = node->kind == NODE_MAP;
    struct estimate result = {
        .cost = is_map ? COST_OF_MAP : COST_OF_LIST, .has_entries = true, .key_size = !is_map};
    set_size(&result, node->count >> is_map);
    for (size_t i = 0; i < node->count; i++) {
        struct estimate member = estimate(self, node->children[i]);
        uint64_t *size = is_map && i % 2 == 0 ? &result.key_size : &result.value_size;
        *size = MAX(*size, size_of(&member));
        result.cost = cost_add(result.cost, member.cost);
    }
    return result;
}

static struct estimate estimate_loop(struct estimator *self, const struct node *node)
{
    struct node **parts = node->children;
    struct estimate range = estimate(self, parts[LOOP_RANGE]);
    struct estimate start = estimate(self, parts[LOOP_START]), *slots = self->slots + node->slot;
    bool is_list = parts[LOOP_RANGE]->type->kind == CEL_LIST;
    const struct cel_type *keys = range.place.type && !is_list ? range.place.type->key : NULL;
    struct estimate key = {0, further(self, range.place, keys), range.has_entries,
                           .size = range.key_size};
    struct estimate value = {0, of_elements(self, range.place), range.has_entries,
                             .size = range.value_size};
    slots[0] = start;
    slots[1] = is_list && !node->variables[1] ? value : key;
    slots[2] = value;
    uint64_t condition = estimate(self, parts[LOOP_CONDITION]).cost;
    struct estimate step = estimate(self, parts[LOOP_STEP]);
    struct estimate result = estimate(self, parts[LOOP_RESULT]);
    uint64_t cost = cost_add(cost_add(range.cost, start.cost), result.cost);
    bool only_binds = parts[LOOP_RANGE]->kind == NODE_LIST && !parts[LOOP_RANGE]->count &&
                      parts[LOOP_CONDITION]->kind == NODE_CONSTANT &&
                      !parts[LOOP_CONDITION]->value.truth;
    if (!only_binds) {
        result = step;
        result.has_size = true;
        result.size = parts[LOOP_START]->kind == NODE_CONSTANT ? 1 : size_of(&range);
    }
    result.place = (struct place){0};
    result.cost = cost_add(cost, cost_times(size_of(&range), cost_add(condition, step.cost)));
    return result;
}

static struct estimate estimate_name(struct estimator *self, const struct node *node)
{
    struct estimate result = self->slots[node->slot];
    result.cost = 1;
    result.has_size &= !result.place.type && !is_scalar(node->type);
    return result;
}

static struct estimate estimate_constant(struct estimator *self, const struct node *node)
{
    if (node->value.kind == CEL_TYPE)
        return (struct estimate){.cost = 1, .place = {true, self->subject}};
    struct cel_run scratch = {0};
    return (struct estimate){.has_size = true, .size = cel_size(&scratch, node->value)};
}

static struct estimate estimate(struct estimator *self, const struct node *node)
{
    static struct estimate (*const by_kind[])(struct estimator *, const struct node *) = {
        [NODE_CONSTANT] = estimate_constant, [NODE_NAME] = estimate_name,
        [NODE_SELECT] = estimate_selection,  [NODE_CALL] = estimate_call,
        [NODE_LIST] = estimate_container,    [NODE_MAP] = estimate_container,
        [NODE_LOOP] = estimate_loop};
    struct estimate result = by_kind[node->kind](self, node);
    if (!result.has_size && result.place.type)
        set_size(&result, result.place.type->most_elements);
    else if (!result.has_size && is_scalar(node->type))
        set_size(&result, 1);
    return result;
}

uint64_t estimate_cost(const struct node *root, size_t variable_count, size_t slot_count,
                       const struct cel_type *subject)
{
    AUTO_FREE struct estimate *slots = memory_allocate((slot_count + 1) * sizeof *slots);
    for (size_t i = 0; i < variable_count; i++)
        slots[i].place = (struct place){true, subject};
    struct estimator self = {subject, slots};
    return estimate(&self, root).cost;
}
