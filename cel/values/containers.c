#include "cel/values/containers.h"

#include "cel/values/scalars.h"
#include "cel/values/schema.h"

#include <assert.h>

struct cel_items {
    size_t used, capacity;
    const struct cel_type *type; /* of the set or keyed list that they were merged into, if any */
    struct cel_value at[];
};

/* The entries are in the order in which they were added. */
struct cel_table {
    struct cel_value keys, values;
    size_t slot_count; /* a power of two, or 0 */
    size_t *slots;     /* one more than the index of an entry, or 0 */
};

size_t cel_size(struct cel_run *run, struct cel_value value)
{
    switch (value.kind) {
    case CEL_STRING:
        cel_work(run, value.text.size);
        return cel_count_points(value.text);
    case CEL_BYTES:
        return value.text.size;
    case CEL_LIST:
        return value.is_json ? tree_length(value.json) : value.count;
    case CEL_MAP:
        return value.is_json ? (size_t)tree_member_count(value.json) : value.table->keys.count;
    default:
        return 1;
    }
}

struct cel_value cel_list_get(struct cel_run *run, struct cel_value list, size_t index)
{
    assert(list.kind == CEL_LIST && index < cel_size(run, list));
    if (!list.is_json)
        return list.items->at[index];
    return cel_from_json(run, tree_element(list.json, index),
                         list.type ? list.type->element : NULL);
}

void cel_list_push(struct cel_run *run, struct cel_value *list, struct cel_value element)
{
    assert(list->kind == CEL_LIST && !list->is_json);
    struct cel_items *items = list->items;
    if (!items || items->used != list->count || items->used == items->capacity) {
        size_t capacity = list->count + list->count / 2 + 1;
        size_t size = sizeof *items + capacity * sizeof element;
        cel_work(run, size);
        list->items = cel_allocate(&run->arena, 1, size);
        *list->items = (struct cel_items){.used = list->count, .capacity = capacity};
        if (items)
            memcpy(list->items->at, items->at, list->count * sizeof element);
    }
    list->items->at[list->items->used++] = element;
    list->count++;
}

/* Equal values have equal hashes. Only scalars, and lists of them, are told apart. */
static uint64_t hash(struct cel_run *run, struct cel_value value)
{
    uint64_t sum = cel_scalar_hash(run, value);
    if (value.kind == CEL_LIST)
        CEL_EACH (each, run, value)
            sum += cel_scalar_hash(run, each.value);
    return sum;
}

/* The slot that has this key, or the empty one where it belongs. */
static size_t *find_slot(struct cel_run *run, const struct cel_table *table, struct cel_value key)
{
    for (uint64_t at = hash(run, key);; at++) {
        size_t *slot = &table->slots[at & (table->slot_count - 1)];
        if (!*slot || run->is_exhausted ||
            cel_is(cel_equal(run, table->keys.items->at[*slot - 1], key), true))
            return slot;
    }
}

struct cel_value cel_map_new(struct cel_run *run)
{
    struct cel_table *table = CEL_NEW(&run->arena, struct cel_table);
    table->keys = CEL_EMPTY_LIST;
    table->values = CEL_EMPTY_LIST;
    return CEL_VALUE(CEL_MAP, .table = table);
}

bool cel_map_put(struct cel_run *run, struct cel_value map, struct cel_value key,
                 struct cel_value value)
{
    assert(map.kind == CEL_MAP && !map.is_json);
    struct cel_table *table = map.table;
    if (2 * table->keys.count >= table->slot_count) {
        table->slot_count = MAX(2 * table->slot_count, 4);
        table->slots = cel_allocate(&run->arena, table->slot_count, sizeof *table->slots);
        for (size_t i = 0; i < table->keys.count; i++)
            *find_slot(run, table, table->keys.items->at[i]) = i + 1;
    }
    size_t *slot = find_slot(run, table, key);
    if (*slot) {
        table->values.items->at[*slot - 1] = value;
        return false;
    }
    cel_list_push(run, &table->keys, key);
    cel_list_push(run, &table->values, value);
    *slot = table->keys.count;
    return true;
}

static struct cel_value entry_value(struct cel_run *run, struct cel_table *table, size_t index)
{
    struct cel_value *value = &table->values.items->at[index];
    if (value->kind == CEL_LAZY) {
        struct cel_value lazy = *value;
        *value = cel_error(run, "a variable depends on itself");
        *value = lazy.compute(run, lazy.context);
    }
    return *value;
}

static bool is_object(struct cel_value map)
{
    return map.is_json && map.type && map.type->kind == CEL_OBJECT;
}

/* The field that has this escaped name, or this key. */
static const struct cel_field *field_of(const struct cel_type *object, struct text name)
{
    const struct cel_field *field = map_get(object->fields, name);
    if (field)
        return field;
    AUTO_BUFFER escaped = {0};
    cel_escape(&escaped, name);
    return map_get(object->fields, buffer_text(&escaped));
}

bool cel_map_find(struct cel_run *run, struct cel_value map, struct cel_value key,
                  struct cel_value *found)
{
    assert(map.kind == CEL_MAP);
    if (!map.is_json) {
        size_t entry = map.table->slot_count ? *find_slot(run, map.table, key) : 0;
        if (entry)
            *found = entry_value(run, map.table, entry - 1);
        return entry;
    }
    if (key.kind != CEL_STRING || !cel_work(run, key.text.size) ||
        memchr(key.text.data, 0, key.text.size))
        return false;
    if (is_object(map)) {
        const struct cel_field *field = field_of(map.type, key.text);
        tree *member = field ? tree_member(map.json, field->key) : NULL;
        if (member)
            *found = cel_from_json(run, member, field->type);
        return member;
    }
    const struct tree_member *entry = tree_lookup(map.json, key.text);
    if (!entry)
        return false;
    *found = cel_from_json(run, entry->value, map.type ? map.type->element : NULL);
    return true;
}

/* What an object's schema does not name is given as it is. */
static void read_member(struct cel_run *run, struct cel_cursor *cursor)
{
    struct cel_value map = cursor->container;
    const struct tree_member *entry = tree_next_member(map.json, &cursor->position);
    cursor->key = cel_string(entry->key);
    const struct cel_type *type = map.type ? map.type->element : NULL;
    tree *member = entry->value;
    if (is_object(map)) {
        const struct cel_field *field = field_of(map.type, cursor->key.text);
        type = field && member ? field->type : NULL;
    }
    cursor->value = cel_from_json(run, member, type);
}

bool cel_next(struct cel_run *run, struct cel_cursor *cursor)
{
    struct cel_value container = cursor->container;
    assert(container.kind == CEL_LIST || container.kind == CEL_MAP);
    if (cursor->index == cel_size(run, container) || !cel_work(run, 16))
        return false;
    if (container.kind == CEL_LIST) {
        cursor->key = cel_int((int64_t)cursor->index);
        cursor->value = cel_list_get(run, container, cursor->index);
    } else if (container.is_json) {
        read_member(run, cursor);
    } else {
        cursor->key = container.table->keys.items->at[cursor->index];
        cursor->value = entry_value(run, container.table, cursor->index);
    }
    cursor->index++;
    return true;
}

void cel_list_seal(struct cel_value list)
{
    if (list.items)
        list.items->capacity = list.items->used;
}

static const struct cel_type *type_of_list(struct cel_value list)
{
    return list.is_json ? list.type : list.items ? list.items->type : NULL;
}

/* Whether its schema makes it a set or a keyed list, in which order does not matter. */
static bool is_unordered(struct cel_value list)
{
    const struct cel_type *type = type_of_list(list);
    return type &&
           text_in_list(text_of(tree_string(type->schema, "x-kubernetes-list-type")), "set,map");
}

/* What makes an element the same one in an unordered list. */
static struct cel_value identity_in(struct cel_run *run, struct cel_value list,
                                    struct cel_value element)
{
    tree *keys = tree_member(type_of_list(list)->schema, "x-kubernetes-list-map-keys");
    if (!keys || element.kind != CEL_MAP)
        return element;
    struct cel_value identity = CEL_EMPTY_LIST;
    TREE_ELEMENTS (key, keys) {
        struct cel_value part = CEL_VALUE(CEL_NULL);
        cel_map_find(run, element, cel_string(text_of(tree_string(key, ""))), &part);
        cel_list_push(run, &identity, part);
    }
    return identity;
}

/* Puts each of `elements` into `map`, by its identity in the unordered `list`. */
static void index_elements(struct cel_run *run, struct cel_value map, struct cel_value list,
                           struct cel_value elements)
{
    CEL_EACH (each, run, elements)
        cel_map_put(run, map, identity_in(run, list, each.value), each.value);
}

struct cel_value cel_list_join(struct cel_run *run, struct cel_value a, struct cel_value b)
{
    if (is_unordered(a)) {
        struct cel_value merged = cel_map_new(run);
        index_elements(run, merged, a, a);
        index_elements(run, merged, a, b);
        struct cel_value joined = merged.table->values;
        if (joined.items)
            joined.items->type = type_of_list(a);
        return joined;
    }
    struct cel_value joined = a;
    if (a.is_json) {
        joined = CEL_EMPTY_LIST;
        CEL_EACH (each, run, a)
            cel_list_push(run, &joined, each.value);
    }
    CEL_EACH (each, run, b)
        cel_list_push(run, &joined, each.value);
    return joined;
}

struct cel_value cel_list_contains(struct cel_run *run, struct cel_value list,
                                   struct cel_value wanted)
{
    struct cel_value result = cel_bool(false);
    CEL_EACH (each, run, list) {
        struct cel_value same = cel_equal(run, each.value, wanted);
        if (cel_is(same, true))
            return same;
        if (result.kind != CEL_ERROR)
            result = same;
    }
    return result;
}

static struct cel_value equal_lists(struct cel_run *run, struct cel_value a, struct cel_value b)
{
    struct cel_value index = CEL_VALUE(CEL_NULL);
    if (is_unordered(a)) {
        index = cel_map_new(run);
        index_elements(run, index, a, a);
    }
    CEL_EACH (each, run, b) {
        struct cel_value own;
        if (index.kind == CEL_NULL)
            own = cel_list_get(run, a, each.index - 1);
        else if (!cel_map_find(run, index, identity_in(run, a, each.value), &own))
            return cel_bool(false);
        struct cel_value same = cel_equal(run, own, each.value);
        if (!cel_is(same, true))
            return same;
    }
    return cel_bool(true);
}

static struct cel_value equal_maps(struct cel_run *run, struct cel_value a, struct cel_value b)
{
    CEL_EACH (each, run, a) {
        struct cel_value other;
        if (!cel_map_find(run, b, each.key, &other)) {
            /* An object hides its nulls, and what its schema does not name. */
            if (!a.is_json || !is_object(b) || !tree_lookup(b.json, each.key.text))
                return cel_bool(false);
            other = cel_from_json(run, tree_member_at(b.json, each.key.text), NULL);
        }
        struct cel_value same = cel_equal(run, each.value, other);
        if (!cel_is(same, true))
            return same;
    }
    return cel_bool(true);
}

static struct cel_value equal_insides(struct cel_run *run, struct cel_value a, struct cel_value b)
{
    if (a.kind == CEL_UNTYPED)
        return cel_equal(run, cel_from_json(run, a.json, NULL), cel_from_json(run, b.json, NULL));
    if (a.kind == CEL_OPTIONAL)
        return a.inner && b.inner ? cel_equal(run, *a.inner, *b.inner)
                                  : cel_bool(a.inner == b.inner);
    if (cel_size(run, a) != cel_size(run, b))
        return cel_bool(false);
    return a.kind == CEL_LIST ? equal_lists(run, a, b) : equal_maps(run, a, b);
}

struct cel_value cel_equal(struct cel_run *run, struct cel_value a, struct cel_value b)
{
    if (a.kind == CEL_ERROR || b.kind == CEL_ERROR)
        return a.kind == CEL_ERROR ? a : b;
    /* In Kubernetes, a custom resource's list or map can be compared only with its like or null. */
    if (a.is_json && a.type && a.kind != b.kind && b.kind != CEL_NULL)
        return CEL_NO_OVERLOAD;
    bool is_nested =
        a.kind == CEL_LIST || a.kind == CEL_MAP || a.kind == CEL_OPTIONAL || a.kind == CEL_UNTYPED;
    if (!is_nested || a.kind != b.kind)
        return cel_bool(cel_scalars_equal(run, a, b));
    if (!cel_descend(run))
        return CEL_EXHAUSTED;
    struct cel_value same = equal_insides(run, a, b);
    cel_ascend(run);
    return same;
}
