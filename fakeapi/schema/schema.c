#include "fakeapi/schema/schema.h"

#include "common/base/embedded.h"
#include "fakeapi/schema/tables.h"

#include <assert.h>
#include <ctype.h>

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
        "string",    "bool",     "int32",       "int64", "double",   "bytes",  "time",
        "microtime", "quantity", "intorstring", "raw",   "fieldset", "strings"};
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
static struct field read_field(struct schema *schema, struct text line, int release)
{
    struct field field = {.name = text_cut(&line, ' '), .release = release};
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
    return field;
}

static const struct field *find_clash(const struct type *type, const struct field *wanted)
{
    VECTOR_EACH (field, &type->fields)
        if (field->number == wanted->number || text_equal(field->name, wanted->name))
            return field;
    VECTOR_EACH (field, &type->hidden)
        if (field->number == wanted->number || text_equal(field->name, wanted->name))
            return field;
    return NULL;
}

/* A field that its type has only in those other releases. */
struct foreign {
    struct type *owner;
    struct text releases;
    struct field field;
};
typedef VECTOR(struct foreign) foreign_list;

static int compare_newest_first(const void *left, const void *right)
{
    const struct field *a = &((const struct foreign *)left)->field;
    const struct field *b = &((const struct foreign *)right)->field;
    int lead = b->release - a->release;
    return lead ? lead : (a->name.data > b->name.data) - (a->name.data < b->name.data);
}

/* Returns the field that stands in its way, or NULL. */
static const struct field *add_foreign(struct foreign foreign, struct schema_choice choice)
{
    struct field *field = &foreign.field;
    const struct field *clash = find_clash(foreign.owner, field);
    if (clash || field->is_inline)
        return clash;
    field->is_foreign = true;
    field->omits_empty = true;
    field->omits_zero = true;
    bool is_wanted =
        field->release > choice.base || releases_include(foreign.releases, choice.advertised);
    if (is_wanted && !choice.is_exact)
        VECTOR_PUSH(&foreign.owner->fields, *field);
    else
        VECTOR_PUSH(&foreign.owner->hidden, *field);
    return NULL;
}

static void add_all_foreign(foreign_list *list, struct schema_choice choice)
{
    VECTOR_SORT(list, compare_newest_first);
    VECTOR_EACH (foreign, list) {
        const struct field *clash = add_foreign(*foreign, choice);
        const struct type *former = foreign->field.type;
        if (!clash || !clash->type || !former || clash->type == former ||
            !text_equal(clash->name, foreign->field.name) ||
            !releases_include(foreign->releases, choice.advertised))
            continue;
        /* The field has been given another type since, which may lack members of the former. */
        struct type *present = (struct type *)clash->type;
        VECTOR_EACH (member, &former->fields)
            if (!member->is_foreign)
                add_foreign((struct foreign){present, foreign->releases, *member}, choice);
    }
}

static void read_types(struct schema *schema, struct schema_choice choice)
{
    struct type *type = NULL;
    foreign_list others = {0};
    TEXT_EACH (line, embedded_find("fixtures/api/types.txt"), '\n') {
        bool is_field = text_skip(&line, " ") && type;
        struct text releases = text_cut(&line, ' ');
        if (is_field && releases_include(releases, type->release)) {
            struct field field = read_field(schema, line, type->release);
            type->is_union = text_ends(line, " alternative");
            type->has_inline |= field.is_inline;
            VECTOR_PUSH(&type->fields, field);
        } else if (is_field) {
            struct field field = read_field(schema, line, releases_newest(releases));
            VECTOR_PUSH(&others, (struct foreign){type, releases, field});
        } else if (text_skip(&line, "type ")) {
            type = declare(schema, line);
            type->release =
                releases_include(releases, choice.base) ? choice.base : releases_newest(releases);
        }
    }
    add_all_foreign(&others, choice);
    free(others.items);
}

static void read_default(UNUSED struct type *type, struct field *field, struct text words)
{
    if (!field || field->is_foreign)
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
    if (!field->is_foreign)
        field->fallback = field->declared_default = table_option(words, "default");
    /* These come last, and may hold spaces. */
    field->values = table_option(words, "enum");
    if (field->values.data)
        field->values = text_from(words, (size_t)(field->values.data - words.data));
}

/* Cuts off the first line, with the indented ones after it. */
static struct text cut_entry(struct text *rest)
{
    struct text entry = text_cut(rest, '\n');
    while (text_starts(*rest, " "))
        entry.size += 1 + text_cut(rest, '\n').size;
    return entry;
}

/* Entries are [RELEASES] TYPE[,TYPE...] FIELD WORD..., where the field "." is the type itself. */
static void annotate(struct schema *schema, const char *path,
                     void (*read)(struct type *type, struct field *field, struct text words))
{
    for (struct text rest = embedded_find(path); rest.size;) {
        struct text line = cut_entry(&rest);
        bool has_releases = line.size && isdigit((unsigned char)line.data[0]);
        struct text releases = has_releases ? text_cut(&line, ' ') : TEXT("1-");
        struct text types = text_cut(&line, ' '), name = text_cut(&line, ' ');
        TEXT_EACH (type_name, types, ',') {
            struct type *type = map_get(&schema->types, type_name);
            struct field *field = (struct field *)type_field(type, name);
            if ((field || (type && text_is(name, "."))) &&
                releases_include(releases, field ? field->release : type->release))
                read(type, field, line);
        }
    }
}

static uint8_t *slot_of(const struct type *type, struct text name)
{
    for (size_t probe = text_hash(name);; probe++) {
        uint8_t *slot = &type->positions[probe & type->position_mask];
        if (!*slot || text_equal(type->members.items[*slot - 1]->name, name))
            return slot;
    }
}

static void add_members(struct type *type, const struct type *part)
{
    VECTOR_EACH (field, &part->fields) {
        if (field->is_inline)
            add_members(type, field->type);
        else if (part == type || !type_own_field(type, field->name))
            VECTOR_PUSH(&type->members, field);
    }
}

static void index_members(struct type *type)
{
    add_members(type, type);
    assert(type->members.count <= MOST_MEMBERS);
    type->position_mask = MAX(4 * type->members.capacity, 1) - 1;
    type->positions = memory_allocate(type->position_mask + 1);
    for (size_t i = type->members.count; i--;)
        *slot_of(type, type->members.items[i]->name) = (uint8_t)(i + 1);
    type->is_object = type_own_field(type, TEXT("metadata")) && !type_own_field(type, TEXT("kind"));
}

bool field_is_omitted(const struct field *field)
{
    static const bool is_struct[] = {
        [VALUE_TIME] = true,          [VALUE_MICROTIME] = true, [VALUE_QUANTITY] = true,
        [VALUE_INT_OR_STRING] = true, [VALUE_RAW] = true,       [VALUE_FIELD_SET] = true,
        [VALUE_MESSAGE] = true};
    return field->omits_zero ||
           (field->omits_empty && !(field->shape == FIELD_VALUE && is_struct[field->kind]));
}

static void note_always_there(struct type *type)
{
    for (size_t i = 0; i < type->members.count; i++)
        if (type->members.items[i]->fallback.size || !field_is_omitted(type->members.items[i]))
            type->always_there |= (uint64_t)1 << i;
}

void schema_load(struct schema *schema, struct schema_choice choice)
{
    read_types(schema, choice);
    MAP_EACH (entry, &schema->types)
        index_members(entry->value);
    annotate(schema, "fixtures/api/traits.txt", read_traits);
    annotate(schema, "fixtures/api/defaults.txt", read_default);
    annotate(schema, "fixtures/api/validation.txt", read_checks);
    MAP_EACH (entry, &schema->types)
        note_always_there(entry->value);
}

static void free_type(void *value)
{
    struct type *type = value;
    VECTOR_EACH (field, &type->fields)
        free(field->program);
    free(type->program);
    free(type->fields.items);
    free(type->hidden.items);
    free(type->members.items);
    free(type->positions);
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

int type_position(const struct type *type, struct text name)
{
    return *slot_of(type, name) - 1;
}

const struct field *type_field(const struct type *type, struct text name)
{
    if (!type || !type->positions)
        return type_own_field(type, name);
    int position = type_position(type, name);
    return position < 0 ? NULL : type->members.items[position];
}

const struct field *type_wire_field(const struct type *type, struct text name)
{
    const struct field *found = type_own_field(type, name);
    VECTOR_EACH (field, &type->hidden)
        if (!found && text_equal(field->name, name))
            found = field;
    if (type->has_inline)
        VECTOR_EACH (field, &type->fields)
            if (!found && field->is_inline)
                found = type_wire_field(field->type, name);
    return found;
}

bool type_implies(const struct type *type, struct text key)
{
    return (text_is(key, "kind") || text_is(key, "apiVersion")) && !type_own_field(type, key);
}
