/* The functions of values that may be absent. */
#include "cel/library/overload.h"

static struct cel_value of(const struct cel_call *call)
{
    return cel_optional(call->run, call->args[0]);
}

static bool is_zero(struct cel_run *run, struct cel_value value)
{
    switch (value.kind) {
    case CEL_NULL:
        return true;
    case CEL_BOOL:
        return !value.truth;
    case CEL_DOUBLE:
        return value.real == 0;
    case CEL_INT:
    case CEL_UINT:
    case CEL_DURATION:
        return !value.integer;
    case CEL_TIMESTAMP:
        return value.time.seconds == -62135596800 && !value.time.nanos;
    default:
        /* To Kubernetes, a list or map of a custom resource is never zero. */
        return !(value.is_json && value.type) && !cel_size(run, value);
    }
}

static struct cel_value of_non_zero(const struct cel_call *call)
{
    return is_zero(call->run, call->args[0]) ? CEL_NONE : of(call);
}

static struct cel_value none(UNUSED const struct cel_call *call)
{
    return CEL_NONE;
}

static struct cel_value value(const struct cel_call *call)
{
    return call->args[0].inner ? *call->args[0].inner
                               : cel_error(call->run, "optional.none() dereference");
}

static struct cel_value has_value(const struct cel_call *call)
{
    return cel_bool(call->args[0].inner);
}

static struct cel_value end(const struct cel_call *call)
{
    size_t size = cel_size(call->run, call->args[0]);
    if (!size)
        return CEL_NONE;
    return cel_optional(call->run,
                        cel_list_get(call->run, call->args[0], call->variant ? size - 1 : 0));
}

static struct cel_value unwrap(const struct cel_call *call)
{
    struct cel_value values = CEL_EMPTY_LIST;
    CEL_EACH (each, call->run, call->args[0]) {
        if (each.value.kind != CEL_OPTIONAL)
            return CEL_NO_OVERLOAD;
        if (each.value.inner)
            cel_list_push(call->run, &values, *each.value.inner);
    }
    return values;
}

const struct cel_overload cel_optionals[] = {
    {"optional.of", "(A)optional(A)", .run = of, .since = 28},
    {"optional.ofNonZeroValue", "(A)optional(A)", .run = of_non_zero, .since = 28},
    {"optional.none", "()optional(A)", .run = none, .since = 28},
    {"value", "optional(A).()A", .run = value, .since = 28},
    {"hasValue", "optional(A).()bool", .run = has_value, .since = 28},
    {"or", "optional(A).(optional(A))optional(A)", .form = FORM_OR_OPTIONAL, .since = 28},
    {"orValue", "optional(A).(A)A", .form = FORM_OR_VALUE, .since = 28},
    {"_[?_]", "(list(A),int)optional(A)", .form = FORM_OPTIONAL_INDEX},
    {"_[?_]", "(optional(list(A)),int)optional(A)", .form = FORM_OPTIONAL_INDEX},
    {"_[?_]", "(map(A,B),A)optional(B)", .form = FORM_OPTIONAL_INDEX},
    {"_[?_]", "(optional(map(A,B)),A)optional(B)", .form = FORM_OPTIONAL_INDEX},
    {"_[_]", "(optional(list(A)),int)optional(A)", .form = FORM_INDEX, .since = 28},
    {"_[_]", "(optional(map(A,B)),A)optional(B)", .form = FORM_INDEX, .since = 28},
    {"first", "list(A).()optional(A)", .run = end, .since = 32},
    {"last", "list(A).()optional(A)", .run = end, .variant = true, .since = 32},
    {"optional.unwrap", "(list(optional(A)))list(A)", .run = unwrap, .since = 32},
    {"unwrapOpt", "list(optional(A)).()list(A)", .run = unwrap, .since = 32},
    {0},
};
