#include "cel/library/operators.h"

#include "cel/values/scalars.h"

struct cel_value cel_timestamp(struct cel_run *run, struct cel_time time)
{
    if (time.seconds < -62135596800 || time.seconds > 253402300799)
        return cel_error(run, "timestamp overflow");
    return CEL_VALUE(CEL_TIMESTAMP, .time = time);
}

static struct cel_value calculate_reals(int sign, double a, double b)
{
    double result = sign == '+' ? a + b : sign == '-' ? a - b : sign == '*' ? a * b : a / b;
    return CEL_VALUE(CEL_DOUBLE, .real = result);
}

static struct cel_value calculate(struct cel_run *run, int sign, struct cel_value left,
                                  struct cel_value right)
{
    if (left.kind == CEL_DOUBLE)
        return calculate_reals(sign, left.real, right.real);
    bool is_unsigned = left.kind == CEL_UINT, overflows = false;
    __int128 a = is_unsigned ? (__int128)left.natural : left.integer;
    __int128 b = is_unsigned ? (__int128)right.natural : right.integer, result;
    if (sign == '+' || sign == '-') {
        result = sign == '+' ? a + b : a - b;
    } else if (sign == '*') {
        uint64_t product;
        overflows = is_unsigned && __builtin_mul_overflow(left.natural, right.natural, &product);
        result = overflows ? 0 : a * b;
    } else if (!b) {
        return cel_error(run, "%s by zero", sign == '/' ? "division" : "modulus");
    } else {
        overflows = a == INT64_MIN && b == -1;
        result = sign == '/' ? a / b : a % b;
    }
    if (is_unsigned ? overflows || result < 0 || result > UINT64_MAX
                    : overflows || result < INT64_MIN || result > INT64_MAX)
        return cel_error(run, "%sinteger overflow", is_unsigned ? "unsigned " : "");
    return CEL_VALUE(left.kind, .natural = (uint64_t)result);
}

struct cel_value cel_add(struct cel_run *run, struct cel_value a, struct cel_value b)
{
    return calculate(run, '+', a, b);
}

static struct cel_value arithmetic(const struct cel_call *call)
{
    return calculate(call->run, call->variant, call->args[0], call->args[1]);
}

static struct cel_value negate(const struct cel_call *call)
{
    if (call->args[0].kind == CEL_DOUBLE)
        return CEL_VALUE(CEL_DOUBLE, .real = -call->args[0].real);
    return calculate(call->run, '-', cel_int(0), call->args[0]);
}

static __int128 nanos_of(struct cel_value value)
{
    return value.kind == CEL_DURATION ? value.integer
                                      : (__int128)value.time.seconds * SECOND + value.time.nanos;
}

/* A time plus or minus a duration, or minus a time. */
static struct cel_value shift(const struct cel_call *call)
{
    struct cel_value a = call->args[0], b = call->args[1];
    __int128 nanos = nanos_of(a) + call->variant * nanos_of(b);
    if (a.kind == b.kind && (nanos < INT64_MIN || nanos > INT64_MAX))
        return cel_error(call->run, "integer overflow");
    if (a.kind == b.kind)
        return CEL_VALUE(CEL_DURATION, .integer = (int64_t)nanos);
    struct cel_time time = a.kind == CEL_TIMESTAMP ? a.time : b.time;
    time.nanos = (int32_t)((nanos % SECOND + SECOND) % SECOND);
    time.seconds = (int64_t)((nanos - time.nanos) / SECOND);
    return cel_timestamp(call->run, time);
}

static struct cel_value concatenate(const struct cel_call *call)
{
    struct text a = call->args[0].text, b = call->args[1].text;
    if (!cel_may_hold(call->run, a.size + b.size))
        return CEL_EXHAUSTED;
    struct buffer both = {0};
    buffer_append(&both, a);
    buffer_append(&both, b);
    return CEL_VALUE(call->args[0].kind, .text = cel_keep(&call->run->arena, &both));
}

static struct cel_value append(const struct cel_call *call)
{
    return cel_list_join(call->run, call->args[0], call->args[1]);
}

static struct cel_value invert(const struct cel_call *call)
{
    return cel_bool(!call->args[0].truth);
}

static struct cel_value equals(const struct cel_call *call)
{
    struct cel_value same = cel_equal(call->run, call->args[0], call->args[1]);
    return call->variant ? same : cel_bool(!cel_is(same, true));
}

enum { IF_LESS = 1, IF_SAME = 2, IF_GREATER = 4 };

static struct cel_value relate(const struct cel_call *call)
{
    enum cel_order order = cel_compare(call->run, call->args[0], call->args[1]);
    if (order == CEL_NOT_A_NUMBER)
        return cel_error(call->run, "NaN values cannot be ordered");
    return cel_bool(call->variant >> (order - CEL_LESS) & 1);
}

static struct cel_value is_in(const struct cel_call *call)
{
    if (call->args[1].kind == CEL_LIST)
        return cel_list_contains(call->run, call->args[1], call->args[0]);
    struct cel_value found;
    if (!cel_map_find(call->run, call->args[1], call->args[0], &found))
        return cel_bool(false);
    return found.kind == CEL_ERROR ? found : cel_bool(true);
}

static struct cel_value size(const struct cel_call *call)
{
    return cel_int((int64_t)cel_size(call->run, call->args[0]));
}

/* The step of `transformMap` and `transformMapEntry`. Their map is nobody else's, unless it is
 * still the empty constant that they start with. */
static struct cel_value insert(const struct cel_call *call)
{
    struct cel_run *run = call->run;
    struct cel_value map = cel_size(run, call->args[0]) ? call->args[0] : cel_map_new(run);
    struct cel_value entries = call->args[1];
    if (call->count == 3) {
        entries = cel_map_new(run);
        cel_map_put(run, entries, call->args[1], call->args[2]);
    }
    CEL_EACH (each, run, entries)
        if (!cel_map_put(run, map, each.key, each.value))
            return cel_error(run, "insert failed: key %.*s already exists",
                             TEXT_ARG(each.key.kind == CEL_STRING ? each.key.text : NO_TEXT));
    return map;
}

/* clang-format off */
#define RELATION(name, when)                                                                       \
    {name, "(T,T)bool", "bool,int,uint,double,timestamp,duration", relate, .variant = when},       \
    {name, "(T,T)bool", "string,bytes", relate, when, .price = PRICE_COMPARISON},                  \
    {name, "(int,T)bool", "uint,double", relate, when, .since = 28},                               \
    {name, "(uint,T)bool", "int,double", relate, when, .since = 28},                               \
    {name, "(double,T)bool", "int,uint", relate, when, .since = 28}
/* clang-format on */

const struct cel_overload cel_operators[] = {
    {"_&&_", "(bool,bool)bool", .form = FORM_AND},
    {"_||_", "(bool,bool)bool", .form = FORM_OR},
    {"_?_:_", "(bool,A,A)A", .form = FORM_CONDITIONAL},
    {"@not_strictly_false", "(bool)bool", .form = FORM_NOT_FALSE},
    {"!_", "(bool)bool", .run = invert},
    {"_==_", "(A,A)bool", .run = equals, .variant = true, .price = PRICE_COMPARISON},
    {"_!=_", "(A,A)bool", .run = equals, .variant = false, .price = PRICE_COMPARISON},
    RELATION("_<_", IF_LESS),
    RELATION("_<=_", IF_LESS | IF_SAME),
    RELATION("_>_", IF_GREATER),
    RELATION("_>=_", IF_GREATER | IF_SAME),
    {"_+_", "(T,T)T", "bytes,string", concatenate, .price = PRICE_CONCATENATION},
    {"_+_", "(T,T)T", "int,uint,double,duration", arithmetic, .variant = '+'},
    {"_+_", "(timestamp,duration)timestamp", .run = shift, .variant = 1},
    {"_+_", "(duration,timestamp)timestamp", .run = shift, .variant = 1},
    {"_+_", "(list(A),list(A))list(A)", .run = append, .price = PRICE_APPEND},
    {"_-_", "(T,T)T", "int,uint,double,duration", arithmetic, .variant = '-'},
    {"_-_", "(timestamp,duration)timestamp", .run = shift, .variant = -1},
    {"_-_", "(timestamp,timestamp)duration", .run = shift, .variant = -1},
    {"_*_", "(T,T)T", "int,uint,double", arithmetic, .variant = '*'},
    {"_/_", "(T,T)T", "int,uint,double", arithmetic, .variant = '/'},
    {"_%_", "(T,T)T", "int,uint", arithmetic, .variant = '%'},
    {"-_", "(T)T", "int,double", .run = negate},
    {"_[_]", "(list(A),int)A", .form = FORM_INDEX},
    {"_[_]", "(map(A,B),A)B", .form = FORM_INDEX},
    {"@in", "(A,list(A))bool", .run = is_in, .price = PRICE_IN_LIST},
    {"@in", "(A,map(A,B))bool", .run = is_in},
    {"size", "(T)int", "string,bytes", .run = size},
    {"size", "(list(A))int", .run = size},
    {"size", "(map(A,B))int", .run = size},
    {"size", "T.()int", "string,bytes", .run = size},
    {"size", "list(A).()int", .run = size},
    {"size", "map(A,B).()int", .run = size},
    {"cel.@mapInsert", "(map(A,B),A,B)map(A,B)", .run = insert},
    {"cel.@mapInsert", "(map(A,B),map(A,B))map(A,B)", .run = insert},
    {0},
};
