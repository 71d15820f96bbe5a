/* Semantic versions. */
#include "cel/library/overload.h"
#include "cel/values/scalars.h"

#include <ctype.h>

struct version {
    struct cel_identity identity; /* without the build */
    uint64_t numbers[3];
    struct text prerelease;
};

static bool read_number(struct text text, uint64_t *number)
{
    return cel_read_unsigned(text, number) && (text.size == 1 || text.data[0] != '0');
}

/* Whether it is absent, or identifiers with dots between them. */
static bool are_identifiers(struct text rest, bool allows_zeros)
{
    while (rest.data) {
        struct text word = text_cut(&rest, '.');
        bool is_number = true;
        for (size_t i = 0; i < word.size; i++) {
            if (!isalnum((unsigned char)word.data[i]) && word.data[i] != '-')
                return false;
            is_number &= isdigit((unsigned char)word.data[i]) != 0;
        }
        uint64_t number;
        if (!word.size || (is_number && !allows_zeros && !read_number(word, &number)))
            return false;
    }
    return true;
}

/* Drops a "v" and leading zeros, and adds the numbers that are missing. */
static struct text normalise(struct cel_run *run, struct text rest)
{
    struct buffer out = {0};
    text_skip(&rest, "v");
    for (int i = 0; i < 3; i++) {
        struct text part = !rest.data ? TEXT("0") : i < 2 ? text_cut(&rest, '.') : rest;
        while (part.size > 1 && part.data[0] == '0' && isdigit((unsigned char)part.data[1]))
            part = text_from(part, 1);
        buffer_add(&out, i ? "." : "");
        buffer_append(&out, part);
    }
    return cel_keep(&run->arena, &out);
}

static struct cel_value parse(const struct cel_call *call)
{
    struct text build = call->args[0].text;
    if (call->count > 1 && call->args[1].truth)
        build = normalise(call->run, build);
    struct version version = {.identity.text = text_cut(&build, '+')};
    version.prerelease = version.identity.text;
    struct text numbers = text_cut(&version.prerelease, '-');
    bool is_valid = are_identifiers(version.prerelease, false) && are_identifiers(build, true);
    ARRAY_EACH (number, version.numbers) {
        if (!numbers.data)
            return cel_error(call->run, "No Major.Minor.Patch elements found");
        is_valid &= read_number(text_cut(&numbers, '.'), number);
    }
    if (!is_valid || numbers.data)
        return cel_error(call->run, "Invalid character(s) found in version %s",
                         cel_quoted(call->run, call->args[0].text));
    return cel_opaque(call->run, CEL_SEMVER, &version, sizeof version);
}

static struct cel_value parses(const struct cel_call *call)
{
    return cel_bool(parse(call).kind != CEL_ERROR);
}

static int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

/* A version with none comes last. Numbers come before words. */
static int compare_prereleases(struct text a, struct text b)
{
    if (!a.data || !b.data)
        return !a.data - !b.data;
    while (a.data && b.data) {
        struct text first = text_cut(&a, '.'), second = text_cut(&b, '.');
        uint64_t x, y;
        bool is_x = cel_read_unsigned(first, &x), is_y = cel_read_unsigned(second, &y);
        int order = is_x && is_y   ? compare_numbers(x, y)
                    : is_x || is_y ? is_y - is_x
                                   : text_compare(first, second);
        if (order)
            return order > 0 ? 1 : -1;
    }
    return !b.data - !a.data;
}

static struct cel_value compare(const struct cel_call *call)
{
    const struct version *a = call->args[0].opaque, *b = call->args[1].opaque;
    int order = 0;
    for (size_t i = 0; i < COUNT(a->numbers) && !order; i++)
        order = compare_numbers(a->numbers[i], b->numbers[i]);
    if (!order && cel_work(call->run, a->prerelease.size))
        order = compare_prereleases(a->prerelease, b->prerelease);
    return call->variant ? cel_bool(order == call->variant) : cel_int(order);
}

static struct cel_value number(const struct cel_call *call)
{
    const struct version *version = call->args[0].opaque;
    return cel_int((int64_t)version->numbers[call->variant]);
}

const struct cel_overload cel_versions[] = {
    {"semver", "(string)Semver", NULL, parse, .price = PRICE_PARSE, .since = 33},
    {"semver", "(string,bool)Semver", NULL, parse, .price = PRICE_PARSE, .since = 33},
    {"isSemver", "(string)bool", NULL, parses, .price = PRICE_PARSE, .since = 33},
    {"isSemver", "(string,bool)bool", NULL, parses, .price = PRICE_PARSE, .since = 33},
    {"compareTo", "Semver.(Semver)int", NULL, compare, .since = 33},
    {"isGreaterThan", "Semver.(Semver)bool", NULL, compare, CEL_GREATER, .since = 33},
    {"isLessThan", "Semver.(Semver)bool", NULL, compare, CEL_LESS, .since = 33},
    {"major", "Semver.()int", NULL, number, 0, .since = 33},
    {"minor", "Semver.()int", NULL, number, 1, .since = 33},
    {"patch", "Semver.()int", NULL, number, 2, .since = 33},
    {0},
};
