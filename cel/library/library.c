#include "cel/library/library.h"

#include <assert.h>
#include <ctype.h>

static struct cel_arena arena;

static const struct cel_type *type_named(struct text name)
{
    static const struct cel_type parameters[] = {{.kind = CEL_PARAMETER, .parameter = 0},
                                                 {.kind = CEL_PARAMETER, .parameter = 1}};
    static const struct {
        const char *name;
        enum cel_kind kind;
    } short_names[] = {{"duration", CEL_DURATION},
                       {"timestamp", CEL_TIMESTAMP},
                       {"optional", CEL_OPTIONAL},
                       {"dyn", CEL_DYN}};
    if (text_in_list(name, "A,B"))
        return &parameters[text_is(name, "B")];
    ARRAY_EACH (row, short_names)
        if (text_is(name, row->name))
            return cel_type_of(row->kind);
    for (enum cel_kind kind = 0;; kind++) {
        assert(kind < CEL_UNTYPED);
        const char *full = cel_kind_name(kind), *dot = strrchr(full, '.');
        if (text_is(name, dot ? dot + 1 : full))
            return cel_type_of(kind);
    }
}

/* Removes a type from the front of `text`. `each` is what T stands for. */
static const struct cel_type *take_type(struct text *text, struct text each)
{
    struct text name = {text->data, 0};
    while (name.size < text->size && isalpha((unsigned char)name.data[name.size]))
        name.size++;
    *text = text_from(*text, name.size);
    const struct cel_type *type = type_named(text_is(name, "T") ? each : name);
    if (!text_skip(text, "("))
        return type;
    const struct cel_type *key = NULL, *element = take_type(text, each);
    if (text_skip(text, ",")) {
        key = element;
        element = take_type(text, each);
    }
    text_skip(text, ")");
    return cel_type_holding(&arena, type->kind, key, element);
}

static void add(struct map *functions, const struct cel_overload *overload, struct text each)
{
    struct cel_signature *signature = CEL_NEW(&arena, struct cel_signature);
    struct text text = text_of(overload->signature);
    signature->overload = overload;
    signature->is_method = !text_starts(text, "(");
    if (signature->is_method) {
        signature->arguments[signature->count++] = take_type(&text, each);
        text_skip(&text, ".");
    }
    for (text_skip(&text, "("); !text_skip(&text, ")"); text_skip(&text, ",")) {
        assert(signature->count < CEL_MOST_ARGUMENTS);
        signature->arguments[signature->count++] = take_type(&text, each);
    }
    signature->result = take_type(&text, each);
    assert(!text.size);
    struct cel_signature *last = map_get(functions, text_of(overload->name));
    while (last && last->next)
        last = (struct cel_signature *)last->next;
    if (last)
        last->next = signature;
    else
        map_put(functions, text_of(overload->name), signature);
}

const struct cel_signature *cel_find_function(const char *name)
{
    static const struct cel_overload *const tables[] = {
        cel_operators,  cel_conversions, cel_times,        cel_lists, cel_strings,
        cel_formatting, cel_optionals,   cel_networks,     cel_urls,  cel_quantities,
        cel_versions,   cel_formats,     cel_authorization};
    static struct map functions;
    if (!functions.count)
        ARRAY_EACH (table, tables)
            for (const struct cel_overload *row = *table; row->name; row++)
                TEXT_EACH (each, text_of(row->each ? row->each : "dyn"), ',')
                    add(&functions, row, each);
    return map_get(&functions, text_of(name));
}
