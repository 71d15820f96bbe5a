/* The functions of lists, and of lists as sets. */
#include "cel/library/operators.h"
#include "cel/values/scalars.h"

#include <inttypes.h>

static bool is_ordered(struct cel_run *run, struct cel_value value)
{
    return cel_compare(run, value, value) != CEL_UNORDERED;
}

static struct cel_value is_sorted(const struct cel_call *call)
{
    struct cel_value previous = CEL_VALUE(CEL_NULL);
    CEL_EACH (each, call->run, call->args[0]) {
        if (!is_ordered(call->run, each.value))
            return CEL_NO_OVERLOAD;
        if (cel_compare(call->run, previous, each.value) == CEL_GREATER)
            return cel_bool(false);
        previous = each.value;
    }
    return cel_bool(true);
}

static struct cel_value sum(const struct cel_call *call)
{
    struct cel_value total = CEL_VALUE((enum cel_kind)call->variant, .integer = 0);
    CEL_EACH (each, call->run, call->args[0]) {
        if (each.value.kind != total.kind)
            return total.kind == CEL_ERROR ? total : CEL_NO_OVERLOAD;
        total = cel_add(call->run, total, each.value);
    }
    return total;
}

/* The variant is how a better element compares with the best so far. */
static struct cel_value extreme(const struct cel_call *call)
{
    struct cel_value best = CEL_VALUE(CEL_NULL);
    CEL_EACH (each, call->run, call->args[0]) {
        if (!is_ordered(call->run, each.value))
            return CEL_NO_OVERLOAD;
        if (best.kind == CEL_NULL || cel_compare(call->run, each.value, best) == call->variant)
            best = each.value;
    }
    if (best.kind != CEL_NULL)
        return best;
    return cel_error(call->run, "%s called on empty list",
                     call->variant == CEL_LESS ? "min" : "max");
}

static struct cel_value index_of(const struct cel_call *call)
{
    struct cel_value index = cel_int(-1);
    CEL_EACH (each, call->run, call->args[0]) {
        if (cel_is(cel_equal(call->run, each.value, call->args[1]), true)) {
            index = each.key;
            if (!call->variant)
                break;
        }
    }
    return index;
}

static struct cel_value includes(const struct cel_call *call)
{
    if (call->args[0].kind == CEL_LIST)
        return cel_list_contains(call->run, call->args[0], call->args[1]);
    return cel_equal(call->run, call->args[0], call->args[1]);
}

/* Whether `list` has any of `others`, if `is_any`; else whether it has all. */
static struct cel_value has(struct cel_run *run, struct cel_value list, struct cel_value others,
                            bool is_any)
{
    CEL_EACH (each, run, others) {
        struct cel_value found = cel_list_contains(run, list, each.value);
        if (!cel_is(found, !is_any))
            return found;
    }
    return cel_bool(!is_any);
}

static struct cel_value overlap(const struct cel_call *call)
{
    return has(call->run, call->args[0], call->args[1], call->variant);
}

static struct cel_value equivalent(const struct cel_call *call)
{
    struct cel_value forth = has(call->run, call->args[0], call->args[1], false);
    return cel_is(forth, true) ? has(call->run, call->args[1], call->args[0], false) : forth;
}

static struct cel_value slice(const struct cel_call *call)
{
    struct cel_run *run = call->run;
    int64_t start = call->args[1].integer, end = call->args[2].integer;
    size_t size = cel_size(run, call->args[0]);
    const char *problem = start < 0 || end < 0 ? "negative indexes not supported"
                          : start > end ? "start index must be less than or equal to end index"
                          : (size_t)end > size ? cel_printf(&run->arena, "list is length %zu", size)
                                               : NULL;
    if (problem)
        return cel_error(run, "cannot slice(%" PRId64 ", %" PRId64 "), %s", start, end, problem);
    struct cel_value part = CEL_EMPTY_LIST;
    for (; start < end && cel_work(run, 1); start++)
        cel_list_push(run, &part, cel_list_get(run, call->args[0], (size_t)start));
    return part;
}

static void flatten_into(struct cel_run *run, struct cel_value *flat, struct cel_value list,
                         int64_t levels)
{
    CEL_EACH (each, run, list) {
        if (each.value.kind != CEL_LIST || !levels) {
            cel_list_push(run, flat, each.value);
        } else if (cel_descend(run)) {
            flatten_into(run, flat, each.value, levels - 1);
            cel_ascend(run);
        }
    }
}

static struct cel_value flatten(const struct cel_call *call)
{
    int64_t levels = call->count > 1 ? call->args[1].integer : 1;
    if (levels < 0)
        return cel_error(call->run, "level must be non-negative");
    struct cel_value flat = CEL_EMPTY_LIST;
    flatten_into(call->run, &flat, call->args[0], levels);
    return flat;
}

struct sort_key {
    struct cel_value key;
    size_t index;
};

static int by_key(const void *a, const void *b, void *run)
{
    const struct sort_key *first = a, *second = b;
    enum cel_order order = cel_work(run, 8) ? cel_compare(run, first->key, second->key) : CEL_SAME;
    if (order == CEL_LESS || order == CEL_GREATER)
        return order;
    return (first->index > second->index) - (first->index < second->index);
}

/* By the elements, or by a second list of as many keys. */
static struct cel_value sort(const struct cel_call *call)
{
    struct cel_run *run = call->run;
    size_t count = cel_size(run, call->args[0]);
    if (!cel_may_hold(run, count * sizeof(struct sort_key)))
        return CEL_EXHAUSTED;
    struct sort_key *keys = cel_allocate(&run->arena, count, sizeof *keys);
    for (size_t i = 0; i < count; i++) {
        keys[i] = (struct sort_key){cel_list_get(run, call->args[call->count - 1], i), i};
        if (!is_ordered(run, keys[0].key))
            return cel_error(run, "list elements must be comparable");
        if (keys[i].key.kind != keys[0].key.kind)
            return cel_error(run, "list elements must have the same type");
    }
    qsort_r(keys, count, sizeof *keys, by_key, run);
    struct cel_value sorted = CEL_EMPTY_LIST;
    for (size_t i = 0; i < count; i++)
        cel_list_push(run, &sorted, cel_list_get(run, call->args[0], keys[i].index));
    return sorted;
}

static struct cel_value range(const struct cel_call *call)
{
    struct cel_value numbers = CEL_EMPTY_LIST;
    for (int64_t i = 0; i < call->args[0].integer && cel_work(call->run, 1); i++)
        cel_list_push(call->run, &numbers, cel_int(i));
    return numbers;
}

static struct cel_value reverse(const struct cel_call *call)
{
    struct cel_value reversed = CEL_EMPTY_LIST;
    for (size_t i = cel_size(call->run, call->args[0]); i && cel_work(call->run, 1); i--)
        cel_list_push(call->run, &reversed, cel_list_get(call->run, call->args[0], i - 1));
    return reversed;
}

static struct cel_value distinct(const struct cel_call *call)
{
    struct cel_value seen = cel_map_new(call->run), kept = CEL_EMPTY_LIST;
    CEL_EACH (each, call->run, call->args[0])
        if (cel_map_put(call->run, seen, each.value, each.key))
            cel_list_push(call->run, &kept, each.value);
    return kept;
}

const struct cel_overload cel_lists[] = {
    {"isSorted", "list(T).()bool", CEL_ORDERED, is_sorted, .price = PRICE_TRAVERSAL},
    {"sum", "list(int).()int", NULL, sum, CEL_INT, .price = PRICE_TRAVERSAL},
    {"sum", "list(uint).()uint", NULL, sum, CEL_UINT, .price = PRICE_TRAVERSAL},
    {"sum", "list(double).()double", NULL, sum, CEL_DOUBLE, .price = PRICE_TRAVERSAL},
    {"sum", "list(duration).()duration", NULL, sum, CEL_DURATION, .price = PRICE_TRAVERSAL},
    {"min", "list(T).()T", CEL_ORDERED, extreme, CEL_LESS, .price = PRICE_TRAVERSAL},
    {"max", "list(T).()T", CEL_ORDERED, extreme, CEL_GREATER, .price = PRICE_TRAVERSAL},
    {"indexOf", "list(A).(A)int", .run = index_of, .price = PRICE_TRAVERSAL},
    {"lastIndexOf", "list(A).(A)int", NULL, index_of, true, .price = PRICE_TRAVERSAL},
    {"includes", "dyn.(dyn)bool", .run = includes, .price = PRICE_TRAVERSAL, .since = 37},
    {"sets.contains", "(list(A),list(A))bool", .run = overlap, .price = PRICE_SUBSET, .since = 29},
    {"sets.intersects", "(list(A),list(A))bool", NULL, overlap, true, .price = PRICE_SUBSET,
     .since = 29},
    {"sets.equivalent", "(list(A),list(A))bool", .run = equivalent, .price = PRICE_SAME_SET,
     .since = 29},
    {"slice", "list(A).(int,int)list(A)", .run = slice, .price = PRICE_SLICE, .since = 34},
    {"flatten", "list(list(A)).()list(A)", .run = flatten, .price = PRICE_FLATTEN, .since = 34},
    {"flatten", "list(dyn).(int)list(dyn)", .run = flatten, .price = PRICE_FLATTEN, .since = 34},
    {"sort", "list(T).()list(T)", CEL_ORDERED, sort, .price = PRICE_SORT, .since = 34},
    {"@sortByAssociatedKeys", "list(A).(list(T))list(A)", CEL_ORDERED, sort, .price = PRICE_SORT},
    {"lists.range", "(int)list(int)", .run = range, .price = PRICE_RANGE, .since = 34},
    {"reverse", "list(A).()list(A)", .run = reverse, .price = PRICE_REVERSE, .since = 34},
    {"distinct", "list(A).()list(A)", .run = distinct, .price = PRICE_DISTINCT, .since = 34},
    {0},
};
