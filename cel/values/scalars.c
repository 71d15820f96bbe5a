#include "cel/values/scalars.h"

#include <math.h>

#define ORDER(a, b) ((enum cel_order)(((a) > (b)) - ((a) < (b))))

static bool is_number(struct cel_value value)
{
    return value.kind == CEL_INT || value.kind == CEL_UINT || value.kind == CEL_DOUBLE;
}

static double real_of(struct cel_value number)
{
    return number.kind == CEL_DOUBLE ? number.real
           : number.kind == CEL_INT  ? (double)number.integer
                                     : (double)number.natural;
}

static __int128 whole_of(struct cel_value number)
{
    return number.kind == CEL_INT ? (__int128)number.integer : (__int128)number.natural;
}

static enum cel_order compare_numbers(struct cel_value a, struct cel_value b)
{
    if (a.kind != CEL_DOUBLE && b.kind != CEL_DOUBLE)
        return ORDER(whole_of(a), whole_of(b));
    if (isnan(real_of(a)) || isnan(real_of(b)))
        return CEL_NOT_A_NUMBER;
    return ORDER(real_of(a), real_of(b));
}

enum cel_order cel_compare(struct cel_run *run, struct cel_value a, struct cel_value b)
{
    if (is_number(a) && is_number(b))
        return compare_numbers(a, b);
    if (a.kind != b.kind)
        return CEL_UNORDERED;
    switch (a.kind) {
    case CEL_BOOL:
        return ORDER(a.truth, b.truth);
    case CEL_DURATION:
        return ORDER(a.integer, b.integer);
    case CEL_TIMESTAMP:
        return a.time.seconds == b.time.seconds ? ORDER(a.time.nanos, b.time.nanos)
                                                : ORDER(a.time.seconds, b.time.seconds);
    case CEL_STRING:
    case CEL_BYTES: {
        cel_work(run, MIN(a.text.size, b.text.size) / 8);
        int order = text_compare(a.text, b.text);
        return ORDER(order, 0);
    }
    default:
        return CEL_UNORDERED;
    }
}

bool cel_scalars_equal(struct cel_run *run, struct cel_value a, struct cel_value b)
{
    cel_work(run, 8);
    enum cel_order order = cel_compare(run, a, b);
    if (order != CEL_UNORDERED || a.kind != b.kind)
        return order == CEL_SAME;
    if (a.kind >= CEL_IP && a.kind <= CEL_FORMAT) {
        const struct cel_identity *first = a.opaque, *second = b.opaque;
        cel_work(run, first->text.size / 8);
        return text_equal(first->text, second->text);
    }
    return a.kind == CEL_NULL || (a.kind == CEL_TYPE && a.named == b.named);
}

uint64_t cel_scalar_hash(struct cel_run *run, struct cel_value value)
{
    double real = is_number(value) ? real_of(value) + 0.0 : 0;
    if (value.kind == CEL_DURATION || value.kind == CEL_TIMESTAMP)
        real = (double)(value.kind == CEL_DURATION ? value.integer : value.time.seconds);
    struct text bytes = {(const char *)&real, sizeof real};
    if (value.kind == CEL_STRING || value.kind == CEL_BYTES)
        bytes = value.text;
    cel_work(run, bytes.size);
    uint64_t hash = 0xcbf29ce484222325; /* FNV-1a */
    for (size_t i = 0; i < bytes.size; i++)
        hash = (hash ^ (unsigned char)bytes.data[i]) * 0x100000001b3;
    return hash ^ hash >> 32;
}
