#include "cel/evaluate.h"

#include "cel/library/conversions.h"
#include "cel/library/cost.h"

#include <assert.h>
#include <math.h>

bool evaluation_is_stopped(const struct evaluation *self)
{
    return self->cost > self->most_cost || self->run->is_exhausted;
}

static void charge(struct evaluation *self, uint64_t cost)
{
    self->cost = cost_add(self->cost, cost);
}

static struct cel_value missing(struct cel_run *run, const char *complaint, struct cel_value key)
{
    AUTO_BUFFER text = {0};
    cel_spell(&text, key);
    return cel_error(run, "%s: %s", complaint, buffer_string(&text));
}

/* Looks `key` up in a list or a map. If it is not there, `*found` is set only if it `is_needed`. An
 * error counts as found. */
static bool look_up(struct cel_run *run, struct cel_value container, struct cel_value key,
                    bool is_needed, struct cel_value *found)
{
    if (container.kind == CEL_MAP && cel_map_find(run, container, key, found))
        return true;
    if (container.kind != CEL_LIST) {
        if (is_needed)
            *found = missing(run, "no such key", key);
        return is_needed;
    }
    if (key.kind == CEL_DOUBLE && key.real == trunc(key.real) && fabs(key.real) < 0x1p63)
        key = cel_int((int64_t)key.real);
    if (key.kind != CEL_INT && key.kind != CEL_UINT)
        *found = cel_error(run, "unsupported index type '%s' in list", cel_kind_name(key.kind));
    else if (key.natural < cel_size(run, container))
        *found = cel_list_get(run, container, key.natural);
    else if (is_needed)
        *found = missing(run, "index out of bounds", key);
    else
        return false;
    return true;
}

enum asking { ASK_VALUE, ASK_OPTIONAL, ASK_PRESENCE };

/* `operand.key` and its like. Whatever is selected from an optional is optional. */
static struct cel_value select_from(struct evaluation *self, struct cel_value operand,
                                    struct cel_value key, enum asking asking)
{
    if (operand.kind == CEL_ERROR || key.kind == CEL_ERROR)
        return operand.kind == CEL_ERROR ? operand : key;
    charge(self, asking != ASK_PRESENCE);
    if (operand.kind == CEL_OPTIONAL) {
        asking = asking == ASK_VALUE ? ASK_OPTIONAL : asking;
        operand = operand.inner ? *operand.inner : CEL_VALUE(CEL_NULL);
    }
    struct cel_value found = CEL_VALUE(CEL_NULL);
    bool is_found = look_up(self->run, operand, key, asking == ASK_VALUE, &found);
    if (asking == ASK_VALUE || found.kind == CEL_ERROR)
        return found;
    if (asking == ASK_PRESENCE)
        return cel_bool(is_found);
    return is_found ? cel_optional(self->run, found) : CEL_NONE;
}

/* Either side may decide, even if the other is an error. */
static struct cel_value logical(struct evaluation *self, const struct node *node, bool decisive)
{
    struct cel_value left = evaluate(self, node->children[0]);
    if (cel_is(left, decisive))
        return left;
    struct cel_value right = evaluate(self, node->children[1]);
    if (cel_is(right, decisive))
        return right;
    struct cel_value odd = left.kind == CEL_BOOL ? right : left;
    return odd.kind == CEL_BOOL || odd.kind == CEL_ERROR ? odd : CEL_NO_OVERLOAD;
}

static bool is_of_type(struct cel_run *run, struct cel_value value, const struct cel_type *type)
{
    if (type->kind == CEL_DYN || type->kind == CEL_PARAMETER)
        return true;
    if (value.kind != type->kind)
        return false;
    if (value.kind != CEL_LIST || !cel_size(run, value))
        return true;
    assert(type->element);
    return type->element->element || is_of_type(run, cel_list_get(run, value, 0), type->element);
}

static const struct cel_overload *choose(const struct node *node, const struct cel_call *call)
{
    for (size_t i = 0; i < node->signature_count; i++) {
        size_t fitting = 0;
        while (fitting < call->count &&
               is_of_type(call->run, call->args[fitting], node->signatures[i]->arguments[fitting]))
            fitting++;
        if (fitting == call->count)
            return node->signatures[i]->overload;
    }
    return NULL;
}

/* Kubernetes names the function and the types, except for most operators. */
static struct cel_value no_overload(const struct node *node, const struct cel_call *call)
{
    if (strpbrk(node->name, "_@") ||
        text_in_list(text_of(node->name), "matches,contains,startsWith,endsWith"))
        return CEL_NO_OVERLOAD;
    if (string_equal(node->name, "size"))
        return cel_error(call->run, "no such overload: size");
    AUTO_BUFFER kinds = {0};
    for (size_t i = 0; i < call->count; i++)
        buffer_printf(&kinds, "%s%s", i ? ", " : "", cel_kind_name(call->args[i].kind));
    return cel_error(call->run, "no such overload: %s(%s)", node->name, buffer_string(&kinds));
}

/* Runs a function whose pattern is not a constant. */
static struct cel_value run_with_pattern(const struct cel_overload *overload, struct cel_call call)
{
    struct error error;
    call.regex = regex_compile(call.args[1].text, &error);
    cel_work(call.run, 1000 * call.args[1].text.size);
    if (!call.regex)
        return cel_error(call.run, "%s%s", overload->price == PRICE_FIND ? "Illegal regex: " : "",
                         error.message);
    struct cel_value result = overload->run(&call);
    regex_free(call.regex);
    return result;
}

static struct cel_value call_function(struct evaluation *self, const struct node *node)
{
    struct cel_value args[CEL_MOST_ARGUMENTS] = {0};
    for (size_t i = 0; i < node->count; i++) {
        args[i] = evaluate(self, node->children[i]);
        if (args[i].kind == CEL_ERROR)
            return args[i];
    }
    struct cel_call call = {self->run, args, node->count, .regex = node->regex};
    const struct cel_overload *overload = choose(node, &call);
    if (!overload)
        return no_overload(node, &call);
    call.variant = overload->variant;
    struct cel_value result = overload->takes_regex && !call.regex
                                  ? run_with_pattern(overload, call)
                                  : overload->run(&call);
    /* Kubernetes makes a set of a constant list, and looks into that for nothing. */
    if (overload->price == PRICE_IN_LIST && node->children[1]->kind == NODE_CONSTANT)
        return result;
    bool is_flat = node->signature_count > 1 && overload->price < PRICE_TRAVERSAL;
    charge(self, is_flat ? 1 : cost_of_call(overload->price, &call, result));
    return result;
}

static struct cel_value evaluate_call(struct evaluation *self, const struct node *node)
{
    enum cel_form form = node_overload(node)->form;
    if (form == FORM_CALL || form == FORM_CONVERSION)
        return call_function(self, node);
    if (form == FORM_AND || form == FORM_OR)
        return logical(self, node, form == FORM_OR);
    struct cel_value first = evaluate(self, node->children[0]);
    if (form == FORM_NOT_FALSE) {
        charge(self, 1);
        return cel_bool(!cel_is(first, false));
    }
    if (first.kind == CEL_ERROR)
        return first;
    if (form == FORM_INDEX || form == FORM_OPTIONAL_INDEX)
        return select_from(self, first, evaluate(self, node->children[1]),
                           form == FORM_INDEX ? ASK_VALUE : ASK_OPTIONAL);
    if (first.kind != (form == FORM_CONDITIONAL ? CEL_BOOL : CEL_OPTIONAL))
        return CEL_NO_OVERLOAD;
    if (form == FORM_CONDITIONAL)
        return evaluate(self, node->children[first.truth ? 1 : 2]);
    if (!first.inner)
        return evaluate(self, node->children[1]);
    return form == FORM_OR_VALUE ? *first.inner : first;
}

static struct cel_value evaluate_container(struct evaluation *self, const struct node *node)
{
    bool is_map = node->kind == NODE_MAP;
    struct cel_value container = is_map ? cel_map_new(self->run) : CEL_EMPTY_LIST, key = {0};
    charge(self, is_map ? COST_OF_MAP : COST_OF_LIST);
    for (size_t i = 0; i < node->count; i++) {
        struct cel_value member = evaluate(self, node->children[i]);
        if (member.kind == CEL_ERROR)
            return member;
        if (node->children[i]->is_optional_entry) {
            if (member.kind != CEL_OPTIONAL)
                return cel_error(self->run, "cannot initialize optional %s from non-optional value",
                                 is_map ? "entry" : "list element");
            if (!member.inner)
                continue;
            member = *member.inner;
        }
        if (!is_map)
            cel_list_push(self->run, &container, member);
        else if (i % 2)
            cel_map_put(self->run, container, key, member);
        key = member;
    }
    return container;
}

static struct cel_value evaluate_loop(struct evaluation *self, const struct node *node)
{
    struct node **parts = node->children;
    struct cel_value range = evaluate(self, parts[LOOP_RANGE]), *slots = self->slots + node->slot;
    if (range.kind == CEL_ERROR)
        return range;
    if (range.kind != CEL_LIST && range.kind != CEL_MAP)
        return cel_error(self->run, "got '%s', expected iterable type", cel_kind_name(range.kind));
    slots[0] = evaluate(self, parts[LOOP_START]);
    CEL_EACH (each, self->run, range) {
        slots[1] = node->variables[1] || range.kind == CEL_MAP ? each.key : each.value;
        slots[2] = each.value;
        if (!cel_is(evaluate(self, parts[LOOP_CONDITION]), true))
            break;
        slots[0] = evaluate(self, parts[LOOP_STEP]);
    }
    return evaluate(self, parts[LOOP_RESULT]);
}

struct cel_value evaluate(struct evaluation *self, const struct node *node)
{
    if (!cel_work(self->run, 8) || evaluation_is_stopped(self))
        return CEL_EXHAUSTED;
    switch (node->kind) {
    case NODE_CONSTANT:
        return node->value;
    case NODE_NAME:
        charge(self, 1);
        return self->slots[node->slot];
    case NODE_SELECT:
        return select_from(self, evaluate(self, node->children[0]), cel_string(text_of(node->name)),
                           node->is_test       ? ASK_PRESENCE
                           : node->is_optional ? ASK_OPTIONAL
                                               : ASK_VALUE);
    case NODE_CALL:
        return evaluate_call(self, node);
    case NODE_LOOP:
        return evaluate_loop(self, node);
    default:
        return evaluate_container(self, node);
    }
}
