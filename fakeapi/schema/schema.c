#include "fakeapi/schema/schema.h"

#include "common/base/embedded.h"
#include "fakeapi/schema/tables.h"

static struct type *declare(struct schema *schema, struct text name)
{
    struct map_entry *entry = map_slot(&schema->types, name);
    if (!entry->value) {
        struct type *type = NEW(struct type);
        entry->value = type;
        type->name = entry->key.data;
    }
    return entry->value;
}

static void read_spelling(struct schema *schema, struct text spelling, struct field *field)
{
    static const char *const names[VALUE_MESSAGE] = {
        "string",    "bool",     "int32",       "int64", "double", "bytes",  "time",
        "microtime", "quantity", "intorstring", "raw",   "opaque", "strings"};
    field->shape = text_skip(&spelling, "*")    ? FIELD_POINTER
                   : text_skip(&spelling, "[]") ? FIELD_LIST
                   : text_skip(&spelling, "{}") ? FIELD_MAP
                                                : FIELD_VALUE;
    while (field->kind < VALUE_MESSAGE && !text_is(spelling, names[field->kind]))
        field->kind++;
    if (field->kind == VALUE_MESSAGE)
        field->type = declare(schema, spelling);
}

/* NAME NUMBER TYPE FLAG... */
static void add_field(struct schema *schema, struct type *type, struct text line)
{
    struct field field = {.name = text_cut(&line, ' ')};
    int64_t number = 0;
    text_to_integer(text_cut(&line, ' '), &number);
    field.number = (int)number;
    read_spelling(schema, text_cut(&line, ' '), &field);
    field.omits_empty = table_option(line, "omitempty").data;
    field.omits_zero = table_option(line, "omitzero").data;
    field.is_inline = table_option(line, "inline").data;
    field.merges = table_option(line, "merge").data;
    field.is_replaced = table_option(line, "replace").data;
    field.retains_keys = table_option(line, "retainKeys").data;
    field.merge_key = table_option(line, "key");
    type->is_union = table_option(line, "alternative").data;
    type->has_inline |= field.is_inline;
    VECTOR_PUSH(&type->fields, field);
}

static void read_default(UNUSED struct type *type, struct field *field, struct text words)
{
    if (!field)
        return;
    field->fallback = text_cut(&words, ' ');
    if (text_skip(&words, "unless "))
        field->fallback_unless = words;
}

static void read_checks(UNUSED struct type *type, struct field *field, struct text words)
{
    if (field)
        field->checks = words;
}

static void read_traits(struct type *type, struct field *field, struct text words)
{
    if (!field) {
        type->is_atomic |= text_is(words, "map=atomic");
        return;
    }
    field->is_required = table_option(words, "required").data;
    field->list_type = table_option(words, "list");
    field->list_keys = table_option(words, "keys");
    field->map_type = table_option(words, "map");
    field->fallback = field->declared_default = table_option(words, "default");
    /* These come last, and may hold spaces. */
    field->values = table_option(words, "enum");
    if (field->values.data)
        field->values = text_from(words, (size_t)(field->values.data - words.data));
}

/* Lines are TYPE[,TYPE...] FIELD WORD..., where the field "." is the type itself. */
static void annotate(struct schema *schema, const char *path,
                     void (*read)(struct type *type, struct field *field, struct text words))
{
    TEXT_EACH (line, embedded_find(path), '\n') {
        struct text types = text_cut(&line, ' '), name = text_cut(&line, ' ');
        TEXT_EACH (type_name, types, ',') {
            struct type *type = map_get(&schema->types, type_name);
            struct field *field = (struct field *)type_field(type, name);
            if (field || (type && text_is(name, ".")))
                read(type, field, line);
        }
    }
}

void schema_load(struct schema *schema, int minor)
{
    struct type *type = NULL;
    int release = minor;
    TEXT_EACH (line, embedded_find("fixtures/api/types.txt"), '\n') {
        bool is_field = text_skip(&line, " ");
        struct text releases = text_cut(&line, ' ');
        if (is_field) {
            if (type && releases_include(releases, release))
                add_field(schema, type, line);
        } else if (text_skip(&line, "type ")) {
            release = minor == ANY_RELEASE ? releases_newest(releases) : minor;
            type = releases_include(releases, release) ? declare(schema, line) : NULL;
        }
    }
    annotate(schema, "fixtures/api/traits.txt", read_traits);
    annotate(schema, "fixtures/api/defaults.txt", read_default);
    annotate(schema, "fixtures/api/validation.txt", read_checks);
}

static void free_type(void *type)
{
    free(((struct type *)type)->fields.items);
    free(type);
}

void schema_free(struct schema *schema)
{
    map_clear(&schema->types, free_type);
}

const struct type *schema_type(const struct schema *schema, const char *name)
{
    return map_get(&schema->types, text_of(name));
}

const struct field *type_own_field(const struct type *type, struct text name)
{
    if (type)
        VECTOR_EACH (field, &type->fields)
            if (text_equal(field->name, name) && !field->is_inline)
                return field;
    return NULL;
}

const struct field *type_field(const struct type *type, struct text name)
{
    const struct field *found = type_own_field(type, name);
    if (type && type->has_inline)
        VECTOR_EACH (field, &type->fields)
            if (!found && field->is_inline)
                found = type_field(field->type, name);
    return found;
}
