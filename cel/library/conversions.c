#include "cel/library/conversions.h"

#include "cel/library/operators.h"
#include "common/base/encoding.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>

static struct cel_value cannot(const struct cel_call *call, enum cel_kind wanted)
{
    return cel_error(call->run, "type conversion error from '%s' to '%s'",
                     cel_kind_name(call->args[0].kind), cel_kind_name(wanted));
}

static struct cel_value same(const struct cel_call *call)
{
    return call->args[0];
}

static struct cel_value to_type(const struct cel_call *call)
{
    return CEL_VALUE(CEL_TYPE, .named = call->args[0].kind);
}

static struct cel_value to_bool(const struct cel_call *call)
{
    struct text text = call->args[0].text;
    if (text_in_list(text, "1,t,T,true,TRUE,True"))
        return cel_bool(true);
    if (text_in_list(text, "0,f,F,false,FALSE,False"))
        return cel_bool(false);
    return cannot(call, CEL_BOOL);
}

static struct cel_value to_bytes(const struct cel_call *call)
{
    return CEL_VALUE(CEL_BYTES, .text = call->args[0].text);
}

static struct cel_value to_int(const struct cel_call *call)
{
    struct cel_value value = call->args[0];
    int64_t integer;
    switch (value.kind) {
    case CEL_STRING:
        cel_work(call->run, value.text.size);
        return text_to_integer(value.text, &integer) ? cel_int(integer) : cannot(call, CEL_INT);
    case CEL_TIMESTAMP:
        return cel_int(value.time.seconds);
    case CEL_DOUBLE:
        if (fabs(value.real) < 0x1p63)
            return cel_int((int64_t)value.real);
        break;
    default:
        if (value.kind != CEL_UINT || value.natural <= INT64_MAX)
            return cel_int(value.integer);
    }
    return cel_error(call->run, "integer overflow");
}

static struct cel_value to_uint(const struct cel_call *call)
{
    struct cel_value value = call->args[0], result = {.kind = CEL_UINT};
    if (value.kind == CEL_STRING) {
        cel_work(call->run, value.text.size);
        return cel_read_unsigned(value.text, &result.natural) ? result : cannot(call, CEL_UINT);
    }
    if (value.kind == CEL_INT ? value.integer < 0 : !(value.real >= 0 && value.real < 0x1p64))
        return cel_error(call->run, "unsigned integer overflow");
    result.natural = value.kind == CEL_INT ? value.natural : (uint64_t)value.real;
    return result;
}

static struct cel_value to_double(const struct cel_call *call)
{
    struct cel_value value = call->args[0];
    if (value.kind != CEL_STRING)
        return CEL_VALUE(CEL_DOUBLE, .real = value.kind == CEL_INT ? (double)value.integer
                                                                   : (double)value.natural);
    cel_work(call->run, value.text.size);
    AUTO_FREE char *string = text_copy(value.text);
    char *end;
    errno = 0;
    double real = strtod(string, &end);
    /* Unlike C, Go wants an exponent after hexadecimal digits. */
    if (end == string || end != string + value.text.size || isspace((unsigned char)*string) ||
        (errno && isinf(real)) || (strpbrk(string, "xX") && !strpbrk(string, "pP")))
        return cannot(call, CEL_DOUBLE);
    return CEL_VALUE(CEL_DOUBLE, .real = real);
}

bool cel_spell(struct buffer *out, struct cel_value value)
{
    switch (value.kind) {
    case CEL_BOOL:
        buffer_add(out, value.truth ? "true" : "false");
        return true;
    case CEL_INT:
        buffer_printf(out, "%" PRId64, value.integer);
        return true;
    case CEL_UINT:
        buffer_printf(out, "%" PRIu64, value.natural);
        return true;
    case CEL_DOUBLE:
        cel_spell_double(out, value.real, 'g');
        return true;
    case CEL_DURATION: {
        int64_t seconds = value.integer / SECOND;
        cel_spell_double(out, (double)seconds + time_seconds(value.integer % SECOND), 'f');
        buffer_put(out, 's');
        return true;
    }
    case CEL_TIMESTAMP:
        cel_spell_time(out, value.time);
        return true;
    case CEL_STRING:
    case CEL_BYTES:
        buffer_append(out, value.text);
        return true;
    default:
        return false;
    }
}

static struct cel_value to_string(const struct cel_call *call)
{
    struct buffer out = {0};
    cel_spell(&out, call->args[0]);
    return cel_take_string(call->run, &out);
}

static struct cel_value decode(const struct cel_call *call)
{
    uint32_t point;
    cel_work(call->run, call->args[0].text.size);
    for (struct text rest = call->args[0].text; rest.size;) {
        size_t size = utf8_decode(rest, &point);
        if (!size)
            return cel_error(call->run, "invalid UTF-8 in bytes, cannot convert to string");
        rest = text_from(rest, size);
    }
    return cel_string(call->args[0].text);
}

static struct cel_value to_duration(const struct cel_call *call)
{
    struct cel_value value = call->args[0], result = {.kind = CEL_DURATION};
    cel_work(call->run, 4 * value.text.size);
    return cel_read_duration(value.text, &result.integer) ? result : cannot(call, CEL_DURATION);
}

static struct cel_value to_timestamp(const struct cel_call *call)
{
    struct cel_value value = call->args[0];
    if (value.kind == CEL_INT)
        return cel_timestamp(call->run, (struct cel_time){.seconds = value.integer});
    struct cel_time time;
    cel_work(call->run, value.text.size);
    return cel_read_time(value.text, &time) ? cel_timestamp(call->run, time)
                                            : cannot(call, CEL_TIMESTAMP);
}

const struct cel_overload cel_conversions[] = {
    {"type", "(A)type(A)", NULL, to_type, .form = FORM_CONVERSION},
    {"dyn", "(A)dyn", NULL, same, .form = FORM_CONVERSION, .price = PRICE_DYN},
    {"bool", "(bool)bool", NULL, same, .form = FORM_CONVERSION},
    {"bool", "(string)bool", NULL, to_bool, .form = FORM_CONVERSION},
    {"bytes", "(bytes)bytes", NULL, same, .form = FORM_CONVERSION},
    {"bytes", "(string)bytes", NULL, to_bytes, .form = FORM_CONVERSION, .price = PRICE_TO_BYTES},
    {"int", "(T)int", "int,uint,double,string,duration,timestamp", to_int, .form = FORM_CONVERSION},
    {"uint", "(uint)uint", NULL, same, .form = FORM_CONVERSION},
    {"uint", "(T)uint", "int,double,string", to_uint, .form = FORM_CONVERSION},
    {"double", "(double)double", NULL, same, .form = FORM_CONVERSION},
    {"double", "(T)double", "int,uint,string", to_double, .form = FORM_CONVERSION},
    {"string", "(string)string", NULL, same, .form = FORM_CONVERSION},
    {"string", "(bytes)string", NULL, decode, .form = FORM_CONVERSION, .price = PRICE_FROM_BYTES},
    {"string", "(T)string", "bool,int,uint,double,duration,timestamp", to_string,
     .form = FORM_CONVERSION},
    {"duration", "(duration)duration", NULL, same, .form = FORM_CONVERSION},
    {"duration", "(string)duration", NULL, to_duration, .form = FORM_CONVERSION},
    {"timestamp", "(timestamp)timestamp", NULL, same, .form = FORM_CONVERSION},
    {"timestamp", "(T)timestamp", "int,string", to_timestamp, .form = FORM_CONVERSION},
    {0},
};
