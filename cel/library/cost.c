#include "cel/library/cost.h"

#include <math.h>

uint64_t cost_add(uint64_t a, uint64_t b)
{
    return __builtin_add_overflow(a, b, &a) ? UINT64_MAX : a;
}

uint64_t cost_times(uint64_t a, uint64_t b)
{
    return __builtin_mul_overflow(a, b, &a) ? UINT64_MAX : a;
}

uint64_t cost_scale(uint64_t size, double factor)
{
    double cost = ceil((double)size * factor);
    return cost >= 0x1p64 ? UINT64_MAX : (uint64_t)MAX(cost, 0);
}

uint64_t cost_scan(uint64_t size)
{
    return cost_scale(size, 0.1);
}

uint64_t cost_of_search(uint64_t string_size, uint64_t pattern_size)
{
    return cost_times(cost_scan(cost_add(string_size, 1)), cost_scale(pattern_size, 0.25));
}

uint64_t cost_of_selector(uint64_t size)
{
    return cost_add(COST_OF_LIST + cost_scan(size), cost_scale(cost_scale(size, 0.5), 50));
}

static uint64_t traversal(struct cel_run *run, struct cel_value value)
{
    if (value.kind == CEL_STRING || value.kind == CEL_BYTES)
        return value.text.size / 10;
    if ((value.kind != CEL_LIST && value.kind != CEL_MAP) || !cel_descend(run))
        return 1;
    uint64_t cost = 0;
    CEL_EACH (each, run, value)
        cost += traversal(run, each.value) + (value.kind == CEL_MAP ? traversal(run, each.key) : 0);
    cel_ascend(run);
    return cost;
}

static uint64_t size_at(const struct cel_call *call, size_t index)
{
    struct cel_value value = call->args[index];
    while (value.kind == CEL_OPTIONAL && value.inner)
        value = *value.inner;
    return cel_size(call->run, value);
}

/* Only the shorter of two strings is counted, since the other may be very long. */
static uint64_t comparison(const struct cel_call *call)
{
    const struct cel_value *args = call->args;
    if (args[0].kind == CEL_STRING && args[1].kind == CEL_STRING)
        return cost_scan(size_at(call, args[1].text.size < args[0].text.size));
    uint64_t a = size_at(call, 0), b = size_at(call, 1);
    return cost_scan(MIN(a, b));
}

uint64_t cost_of_call(enum cel_price price, const struct cel_call *call, struct cel_value result)
{
    enum { TYPICAL_FORMAT_SIZE = 30, NEW_LIST = 1 + COST_OF_LIST };
    switch (price) {
    case PRICE_COMPARISON:
        return comparison(call);
    case PRICE_CONCATENATION:
        return cost_scan(size_at(call, 0) + size_at(call, 1));
    case PRICE_IN_LIST:
        return size_at(call, 1);
    case PRICE_AFFIX:
    case PRICE_TO_BYTES:
    case PRICE_FROM_BYTES:
    case PRICE_QUOTE:
    case PRICE_FORMAT:
    case PRICE_REWRITE:
    case PRICE_PARSE:
        return cost_scan(size_at(call, 0));
    case PRICE_REPLACE:
    case PRICE_SPLIT:
    case PRICE_PARSE_TWICE:
        return cost_scan(2 * size_at(call, 0));
    case PRICE_JOIN:
        return cost_scan(2 * cel_size(call->run, result));
    case PRICE_CONTAINS:
        return cost_scan(size_at(call, 0)) * cost_scan(size_at(call, 1));
    case PRICE_MATCHES:
    case PRICE_FIND:
        return cost_of_search(size_at(call, 0), size_at(call, 1));
    case PRICE_VALIDATE:
        return cost_of_search(size_at(call, 1), TYPICAL_FORMAT_SIZE);
    case PRICE_SUBSET:
    case PRICE_SAME_SET:
        return 1 + size_at(call, 0) * size_at(call, 1) * (price == PRICE_SUBSET ? 1 : 2);
    case PRICE_SLICE:
    case PRICE_RANGE:
    case PRICE_REVERSE:
        return NEW_LIST + cel_size(call->run, result);
    case PRICE_FLATTEN:
        return cost_add(NEW_LIST, cost_scale(size_at(call, 0),
                                             call->count > 1 ? (double)call->args[1].integer : 1));
    case PRICE_DISTINCT:
    case PRICE_SORT:
        return NEW_LIST + 2 * size_at(call, 0) * size_at(call, 0);
    case PRICE_TRAVERSAL:
        return traversal(call->run, call->args[0]);
    case PRICE_CONTAINS_IP:
    case PRICE_CONTAINS_CIDR:
        return (price == PRICE_CONTAINS_IP ? 1 : 3) +
               (call->args[1].kind == CEL_STRING ? cost_scan(size_at(call, 1)) : 0);
    case PRICE_SELECTOR:
        return cost_of_selector(size_at(call, 1));
    case PRICE_AUTHORIZE:
        return COST_OF_AUTHORIZING;
    default:
        return 1;
    }
}
