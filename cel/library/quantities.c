/* Quantities, such as 1.5Gi. */
#include "cel/library/overload.h"
#include "cel/values/scalars.h"
#include "common/kube/quantity.h"

#include <ctype.h>

struct amount {
    struct cel_identity identity;
    quantity value;
    bool
        is_plain; /* Kubernetes would hold it as an int64 times a power of ten that is at least 1 */
};

static struct cel_value value_of(struct cel_run *run, quantity value, bool is_plain)
{
    struct amount *amount = CEL_NEW(&run->arena, struct amount);
    *amount = (struct amount){.value = value, .is_plain = is_plain};
    amount->identity.text = (struct text){(const char *)&amount->value, sizeof value};
    return CEL_VALUE(CEL_QUANTITY, .opaque = amount);
}

/* Only such a quantity is an integer to Kubernetes: "1.5k" is one, and "1.0" and "1000m" are not.
 */
static bool is_plain(struct text text)
{
    int digits = 0, decimals = 0;
    bool has_point = false;
    for (; text.size && (isdigit((unsigned char)text.data[0]) || strchr("+-.", text.data[0]));
         text = text_from(text, 1)) {
        bool is_digit = isdigit((unsigned char)text.data[0]);
        digits += is_digit && (digits || has_point || text.data[0] != '0');
        decimals += is_digit && has_point;
        has_point |= text.data[0] == '.';
    }
    if (text_ends(text, "i"))
        return !decimals &&
               MAX(digits, 1) + 3 * (int)strcspn(" KMGTPE", (char[]){text.data[0], 0}) <= 14;
    AUTO_FREE char *unit = string_format("1%.*s", TEXT_ARG(text));
    quantity scale = 0;
    quantity_parse(text_of(unit), &scale, NULL);
    for (; decimals && scale; decimals--)
        scale /= 10;
    return digits <= 18 && scale >= QUANTITY_ONE;
}

static struct cel_value parse(const struct cel_call *call)
{
    struct text text = call->args[0].text;
    quantity value;
    if (quantity_parse(text, &value, NULL))
        return value_of(call->run, value, is_plain(text));
    return cel_error(call->run, "quantities must match the regular expression "
                                "'^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'");
}

static struct cel_value parses(const struct cel_call *call)
{
    quantity value;
    return cel_bool(quantity_parse(call->args[0].text, &value, NULL));
}

static struct amount argument(const struct cel_call *call, size_t index)
{
    struct cel_value value = call->args[index];
    if (value.kind == CEL_INT)
        return (struct amount){.value = value.integer * QUANTITY_ONE, .is_plain = true};
    return *(const struct amount *)value.opaque;
}

/* With one argument, against zero. */
static struct cel_value compare(const struct cel_call *call)
{
    quantity a = argument(call, 0).value, b = call->count > 1 ? argument(call, 1).value : 0;
    int order = (a > b) - (a < b);
    return call->variant ? cel_bool(order == call->variant) : cel_int(order);
}

static struct cel_value is_integer(const struct cel_call *call)
{
    struct amount amount = argument(call, 0);
    quantity whole = amount.value / QUANTITY_ONE;
    return cel_bool(amount.is_plain && whole > -INT64_MAX && whole < INT64_MAX);
}

static struct cel_value as_integer(const struct cel_call *call)
{
    if (!is_integer(call).truth)
        return cel_error(call->run, "cannot convert value to integer");
    return cel_int((int64_t)(argument(call, 0).value / QUANTITY_ONE));
}

static struct cel_value as_double(const struct cel_call *call)
{
    return CEL_VALUE(CEL_DOUBLE, .real = (double)((long double)argument(call, 0).value / 1e9L));
}

static struct cel_value add(const struct cel_call *call)
{
    struct amount a = argument(call, 0), b = argument(call, 1);
    quantity sum;
    if (__builtin_add_overflow(a.value, call->variant * b.value, &sum) || sum >> 126 != sum >> 127)
        return cel_error(call->run, "integer overflow");
    return value_of(call->run, sum, a.is_plain && b.is_plain);
}

const struct cel_overload cel_quantities[] = {
    {"quantity", "(string)Quantity", NULL, parse, .price = PRICE_PARSE, .since = 28},
    {"isQuantity", "(string)bool", NULL, parses, .price = PRICE_PARSE, .since = 28},
    {"sign", "(Quantity)int", NULL, compare, .since = 28},
    {"compareTo", "Quantity.(Quantity)int", NULL, compare, .since = 28},
    {"isGreaterThan", "Quantity.(Quantity)bool", NULL, compare, CEL_GREATER, .since = 28},
    {"isLessThan", "Quantity.(Quantity)bool", NULL, compare, CEL_LESS, .since = 28},
    {"isInteger", "Quantity.()bool", NULL, is_integer, .since = 28},
    {"asInteger", "Quantity.()int", NULL, as_integer, .since = 28},
    {"asApproximateFloat", "Quantity.()double", NULL, as_double, .since = 28},
    {"add", "Quantity.(T)Quantity", "Quantity,int", add, 1, .since = 28},
    {"sub", "Quantity.(T)Quantity", "Quantity,int", add, -1, .since = 28},
    {0},
};
