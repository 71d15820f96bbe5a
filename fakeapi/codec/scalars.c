#include "fakeapi/codec/scalars.h"

#include "common/base/encoding.h"
#include "common/kube/quantity.h"

static const struct {
    enum tree_kind zero_kind;
    const char *zero;
    const char *wanted;
} kinds[] = {
    [VALUE_STRING] = {TREE_STRING, "", "a string"},
    [VALUE_BOOL] = {TREE_BOOL, "false", "true or false"},
    [VALUE_INT32] = {TREE_INTEGER, "0", "an integer of 32 bits"},
    [VALUE_INT64] = {TREE_INTEGER, "0", "an integer"},
    [VALUE_DOUBLE] = {TREE_INTEGER, "0", "a number"},
    [VALUE_BYTES] = {TREE_STRING, "", "base64"},
    [VALUE_TIME] = {TREE_NULL, "", "an RFC 3339 time"},
    [VALUE_MICROTIME] = {TREE_NULL, "", "an RFC 3339 time"},
    [VALUE_QUANTITY] = {TREE_STRING, "0", "a quantity such as 100m or 2Gi"},
    [VALUE_INT_OR_STRING] = {TREE_INTEGER, "0", "an integer or a string"},
    [VALUE_RAW] = {TREE_NULL, "", ""},
    [VALUE_FIELD_SET] = {TREE_NULL, "", ""},
    [VALUE_STRINGS] = {TREE_NULL, "", "a list of strings"},
    [VALUE_MESSAGE] = {TREE_OBJECT, "{}", "an object"},
};

const char *scalar_wanted(enum value_kind kind)
{
    return kinds[kind].wanted;
}

tree *scalar_zero(enum value_kind kind)
{
    return kinds[kind].zero_kind == TREE_STRING ? tree_new_string(kinds[kind].zero)
                                                : tree_parse_compact(text_of(kinds[kind].zero));
}

bool scalar_is_zero(enum value_kind kind, const tree *value)
{
    return tree_kind(value) == kinds[kind].zero_kind &&
           string_equal(tree_as_string(value), kinds[kind].zero) &&
           tree_as_text(value).size == strlen(kinds[kind].zero);
}

static bool is_int32(const tree *value)
{
    return tree_kind(value) == TREE_INTEGER && value->integer >= INT32_MIN &&
           value->integer <= INT32_MAX;
}

static void respell(tree *value, struct text spelling, tree **respelt)
{
    if (!tree_is_string(value) || !text_equal(tree_as_text(value), spelling))
        *respelt = tree_new_text(spelling);
}

static bool read_time(tree *value, int fraction_digits, tree **respelt)
{
    struct timestamp timestamp;
    if (!timestamp_parse(tree_as_text(value), &timestamp))
        return false;
    respell(value, text_of(timestamp_format(timestamp, fraction_digits).text), respelt);
    return true;
}

static bool read_quantity(tree *value, quantity step, tree **respelt)
{
    quantity amount;
    enum quantity_style style;
    if (!quantity_parse(text_trim(tree_as_text(value)), &amount, &style))
        return false;
    if (amount % step)
        amount += (amount < 0 ? -step : step) - amount % step;
    respell(value, text_of(quantity_format(amount, style).text), respelt);
    return true;
}

static bool read_bytes(tree *value, tree **respelt)
{
    AUTO_BUFFER bytes = {0}, encoded = {0};
    if (!tree_is_string(value) || !base64_decode(&bytes, tree_as_text(value)))
        return false;
    base64_encode(&encoded, buffer_text(&bytes));
    respell(value, buffer_text(&encoded), respelt);
    return true;
}

bool scalar_read(const struct field *field, tree *value, tree **respelt)
{
    enum tree_kind given = tree_kind(value);
    switch (field->kind) {
    case VALUE_STRING:
        return given == TREE_STRING;
    case VALUE_BOOL:
        return given == TREE_BOOL;
    case VALUE_INT32:
        return is_int32(value);
    case VALUE_INT64:
        return given == TREE_INTEGER;
    case VALUE_DOUBLE:
        return given == TREE_INTEGER || given == TREE_REAL;
    case VALUE_INT_OR_STRING:
        return given == TREE_STRING || is_int32(value);
    case VALUE_STRINGS:
        return given == TREE_ARRAY;
    case VALUE_BYTES:
        return read_bytes(value, respelt);
    case VALUE_TIME:
        return read_time(value, 0, respelt);
    case VALUE_MICROTIME:
        return read_time(value, 6, respelt);
    case VALUE_QUANTITY:
        /* A list of resources counts in thousandths. */
        return read_quantity(value, field->shape == FIELD_MAP ? QUANTITY_ONE / 1000 : 1, respelt);
    default:
        return true;
    }
}
