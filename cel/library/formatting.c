#include "cel/library/formatting.h"

#include "cel/library/conversions.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>

#define KIND(kind) (1U << (kind))
#define INTEGERS (KIND(CEL_INT) | KIND(CEL_UINT))

static const struct verb {
    const char *letters;
    unsigned kinds;
    const char *complaint;
} verbs[] = {
    {"s", KIND(CEL_OPTIONAL) - 1,
     "string clause can only be used on strings, bools, bytes, ints, doubles, maps, lists, types, "
     "durations, and timestamps"},
    {"d", INTEGERS, "decimal clause can only be used on integers"},
    {"f", KIND(CEL_DOUBLE) | KIND(CEL_STRING), "fixed-point clause can only be used on doubles"},
    {"e", KIND(CEL_DOUBLE) | KIND(CEL_STRING), "scientific clause can only be used on doubles"},
    {"b", INTEGERS | KIND(CEL_BOOL), "only integers and bools can be formatted as binary"},
    {"xX", INTEGERS | KIND(CEL_STRING) | KIND(CEL_BYTES),
     "only integers, byte buffers, and strings can be formatted as hex"},
    {"o", INTEGERS, "octal clause can only be used on integers"},
};

struct clause {
    const struct verb *verb;
    char letter;
    int precision;
};

/* Moves past plain text, which it appends to `out`. Returns whether a clause follows. */
static bool take_plain(struct text *format, struct buffer *out)
{
    while (format->size) {
        char letter = format->data[0];
        *format = text_from(*format, 1);
        if (letter == '%' && !text_skip(format, "%"))
            return true;
        buffer_put(out, letter);
    }
    return false;
}

/* Reads the clause for the argument `index` of `count`. Returns why it cannot, or NULL. */
static const char *take_clause(struct cel_arena *arena, struct text *format, size_t index,
                               size_t count, struct clause *clause)
{
    enum { MOST_DIGITS = 1000 };
    if (!format->size)
        return "unexpected end of string";
    *clause = (struct clause){.verb = verbs, .precision = 6};
    if (index >= count)
        return cel_printf(arena, "index %zu out of range", index);
    if (text_skip(format, ".")) {
        clause->precision = 0;
        for (; format->size && isdigit((unsigned char)format->data[0]);
             *format = text_from(*format, 1))
            clause->precision = MIN(clause->precision * 10 + format->data[0] - '0', MOST_DIGITS);
        if (!format->size)
            return "could not parse formatting clause: error while parsing precision: could not "
                   "find end of precision specifier";
    }
    clause->letter = format->data[0];
    *format = text_from(*format, 1);
    ARRAY_EACH (verb, verbs) {
        clause->verb = verb;
        if (clause->letter && strchr(verb->letters, clause->letter))
            return NULL;
    }
    return cel_printf(arena,
                      "could not parse formatting clause: unrecognized formatting clause \"%c\"",
                      isprint((unsigned char)clause->letter) ? clause->letter : '?');
}

static const char *complain(struct cel_arena *arena, struct clause clause, enum cel_kind kind)
{
    return cel_printf(arena, "error during formatting: %s, was given %s", clause.verb->complaint,
                      cel_kind_name(kind));
}

const char *cel_format_problem(struct cel_arena *arena, struct text format,
                               const struct cel_type *const *types, size_t count, size_t *culprit)
{
    AUTO_BUFFER plain = {0};
    size_t index = 0;
    *culprit = count;
    for (struct clause clause; take_plain(&format, &plain); index++) {
        const char *problem = take_clause(arena, &format, index, count, &clause);
        if (problem)
            return problem;
        enum cel_kind kind = types[index]->kind;
        if (kind != CEL_DYN && !(clause.verb->kinds & KIND(kind))) {
            *culprit = index;
            return complain(arena, clause, kind);
        }
    }
    if (index == count)
        return NULL;
    return cel_printf(arena, "too many arguments supplied to string.format (expected %zu, got %zu)",
                      index, count);
}

static bool write_inner(struct cel_run *run, struct buffer *out, struct cel_value value);

/* A map is written in the order of its keys. */
static bool write_container(struct cel_run *run, struct buffer *out, struct cel_value container)
{
    bool is_map = container.kind == CEL_MAP, is_fine = true;
    string_list parts = {0};
    size_t size = out->size;
    CEL_EACH (each, run, container) {
        AUTO_BUFFER part = {0};
        if (is_map) {
            is_fine &= write_inner(run, &part, each.key);
            buffer_put(&part, ':');
        }
        is_fine &= write_inner(run, &part, each.value);
        size += part.size;
        cel_work(run, part.size);
        cel_may_hold(run, size);
        VECTOR_PUSH(&parts, buffer_take(&part));
    }
    if (is_map)
        string_list_sort(&parts);
    buffer_put(out, is_map ? '{' : '[');
    VECTOR_EACH (part, &parts)
        buffer_printf(out, "%s%s", part == parts.items ? "" : ", ", *part);
    buffer_put(out, is_map ? '}' : ']');
    string_list_free(&parts);
    return is_fine;
}

static bool write_string(struct cel_run *run, struct buffer *out, struct cel_value value)
{
    if (value.kind == CEL_NULL || value.kind == CEL_TYPE) {
        buffer_add(out, value.kind == CEL_NULL ? "null" : cel_kind_name(value.named));
        return true;
    }
    if (value.kind != CEL_LIST && value.kind != CEL_MAP)
        return cel_spell(out, value);
    if (!cel_descend(run))
        return false;
    bool is_fine = write_container(run, out, value);
    cel_ascend(run);
    return is_fine;
}

/* Inside a list or a map, a value is written as an expression. */
static bool write_inner(struct cel_run *run, struct buffer *out, struct cel_value value)
{
    if (value.kind == CEL_STRING || value.kind == CEL_BYTES) {
        buffer_add(out, value.kind == CEL_BYTES ? "b" : "");
        cel_spell_quoted(out, value.text);
    } else if (value.kind == CEL_DOUBLE && isfinite(value.real)) {
        buffer_printf(out, "%.6f", value.real);
    } else if (value.kind == CEL_DOUBLE) {
        buffer_put(out, '"');
        cel_spell(out, value);
        buffer_put(out, '"');
    } else if (value.kind == CEL_TIMESTAMP || value.kind == CEL_DURATION) {
        buffer_add(out, value.kind == CEL_TIMESTAMP ? "timestamp(\"" : "duration(\"");
        cel_spell(out, value);
        buffer_add(out, "\")");
    } else {
        return write_string(run, out, value);
    }
    return true;
}

static void write_digits(struct buffer *out, struct cel_value value, char letter)
{
    const char *digits = letter == 'X' ? "0123456789ABCDEF" : "0123456789abcdef";
    if (value.kind == CEL_STRING || value.kind == CEL_BYTES) {
        for (size_t i = 0; i < value.text.size; i++)
            buffer_printf(out, letter == 'X' ? "%02X" : "%02x", (unsigned char)value.text.data[i]);
        return;
    }
    uint64_t base = letter == 'b' ? 2 : letter == 'o' ? 8 : letter == 'd' ? 10 : 16;
    uint64_t rest = value.kind == CEL_BOOL ? value.truth : value.natural;
    if (value.kind == CEL_INT && value.integer < 0) {
        buffer_put(out, '-');
        rest = -rest;
    }
    char room[65] = {0}, *first = room + 64;
    do
        *--first = digits[rest % base];
    while (rest /= base);
    buffer_add(out, first);
}

/* Kubernetes writes these for readers of English: "1,234.50", or with a superscript exponent. */
static void write_real(struct buffer *out, double real, struct clause clause)
{
    static const char *const raised[] = {"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
    if (!isfinite(real)) {
        buffer_add(out, isnan(real) ? "NaN" : real > 0 ? "∞" : "-∞");
        return;
    }
    AUTO_FREE char *plain = clause.letter == 'e'
                                ? string_format("%e", fabs(real))
                                : string_format("%.*f", clause.precision, fabs(real));
    buffer_add(out, real < 0 ? "-" : "");
    size_t whole = strcspn(plain, "."), end = strcspn(plain, "e");
    for (size_t i = 0; i < end; i++)
        buffer_printf(out, "%s%c", i && i < whole && (whole - i) % 3 == 0 ? "," : "", plain[i]);
    if (!plain[end])
        return;
    buffer_printf(out, "×10%s", plain[end + 1] == '-' ? "⁻" : "");
    for (const char *digit = plain + end + 2; *digit; digit++)
        buffer_add(out, raised[*digit - '0']);
}

static bool write_clause(struct cel_run *run, struct buffer *out, struct clause clause,
                         struct cel_value value)
{
    if (!(clause.verb->kinds & KIND(value.kind)))
        return false;
    if (clause.letter == 's')
        return write_string(run, out, value);
    if (clause.letter != 'f' && clause.letter != 'e')
        write_digits(out, value, clause.letter);
    else if (value.kind == CEL_DOUBLE)
        write_real(out, value.real, clause);
    else if (text_in_list(value.text, "NaN,Infinity,-Infinity"))
        write_real(out,
                   text_is(value.text, "NaN")     ? NAN
                   : text_starts(value.text, "-") ? -INFINITY
                                                  : INFINITY,
                   clause);
    else
        return false;
    return true;
}

static struct cel_value format(const struct cel_call *call)
{
    struct cel_run *run = call->run;
    struct text rest = call->args[0].text;
    size_t count = cel_size(run, call->args[1]);
    AUTO_BUFFER out = {0};
    for (size_t index = 0; take_plain(&rest, &out) && cel_may_hold(run, out.size); index++) {
        struct clause clause;
        const char *problem = take_clause(&run->arena, &rest, index, count, &clause);
        if (problem)
            return cel_error(run, "%s", problem);
        struct cel_value value = cel_list_get(run, call->args[1], index);
        if (!write_clause(run, &out, clause, value))
            return cel_error(run, "%s", complain(&run->arena, clause, value.kind));
    }
    return cel_take_string(run, &out);
}

const struct cel_overload cel_formatting[] = {
    {"format", "string.(list(dyn))string", .run = format, .price = PRICE_FORMAT, .since = 29},
    {0},
};
