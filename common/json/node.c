#include "common/json/node.h"

#include "common/base/pool.h"
#include "common/base/times.h"

#include <assert.h>
#include <json-c/json_object.h>
#include <json-c/json_tokener.h>

/* The text twice over. In the second copy each key and string that has been read is unescaped and
 * ended by a NUL, which spares an allocation for each. */
struct tree_source {
    size_t references, size;
    bool had_repeats;
    char text[];
};

enum { FEWEST_INDEXED = 24, USUAL_MEMBERS = 16, SMALL_BLOCK = sizeof(tree) + 40 };

/* Nodes and short keys are of one size, and the usual array of members is of another. */
static struct pool small_blocks = {.size = SMALL_BLOCK};
static struct pool member_blocks = {.size = USUAL_MEMBERS * sizeof(struct tree_member)};

static void *block_new(size_t size)
{
    return size <= SMALL_BLOCK ? pool_take(&small_blocks) : memory_resize(NULL, size, 1);
}

static void block_free(void *block, bool is_small)
{
    if (is_small)
        pool_give(&small_blocks, block);
    else
        free(block);
}

static struct text key_copy(struct text key)
{
    char *copy = block_new(key.size + 1);
    if (key.size)
        memcpy(copy, key.data, key.size);
    copy[key.size] = '\0';
    return (struct text){copy, key.size};
}

static tree *node_new(enum tree_kind kind, size_t room)
{
    tree *node = block_new(sizeof *node + room);
    *node = (tree){.references = 1, .kind = kind, .is_small = sizeof *node + room <= SMALL_BLOCK};
    return node;
}

const char *tree_kind_name(enum tree_kind kind)
{
    static const char *const names[] = {"null",   "bool",  "number", "number",
                                        "string", "array", "object"};
    return names[kind];
}

static bool is_container(const tree *node)
{
    return tree_kind(node) >= TREE_ARRAY;
}

static char *twin_of(struct tree_source *source, const char *place)
{
    return source->text + (place - source->text) + source->size + 1;
}

static struct text read_word(struct tree_source *source, struct text word)
{
    char *twin = twin_of(source, word.data);
    if (memchr(word.data, '\\', word.size)) {
        AUTO_BUFFER plain = {0};
        json_unquote(&plain, (struct text){word.data - 1, word.size + 2});
        word.size = plain.size;
        memcpy(twin, plain.data, plain.size);
    }
    twin[word.size] = '\0';
    return (struct text){twin, word.size};
}

static struct text read_key(struct tree_source *source, struct text word)
{
    struct text key = read_word(source, word);
    for (char *byte = twin_of(source, word.data);
         key.size < word.size && byte < key.data + key.size; byte++)
        if (!*byte)
            *byte = '\x1a'; /* ASCII's "substitute" */
    return key;
}

static tree *read_value(struct tree_source *source, struct text json)
{
    if (json.data[0] == 'n')
        return NULL;
    tree *node = node_new(TREE_NULL, 0);
    node->source = source;
    source->references++;
    node->json = json;
    switch (json.data[0]) {
    case '{':
    case '[':
        node->kind = json.data[0] == '{' ? TREE_OBJECT : TREE_ARRAY;
        node->form = FORM_OF_PARENT;
        return node;
    case '"':
        node->kind = TREE_STRING;
        node->string = read_word(source, (struct text){json.data + 1, json.size - 2});
        return node;
    case 't':
    case 'f':
        node->kind = TREE_BOOL;
        node->integer = json.data[0] == 't';
        break;
    default:
        node->kind = text_to_integer(json, &node->integer) ? TREE_INTEGER : TREE_REAL;
    }
    node->string = read_word(source, json);
    return node;
}

tree *tree_parse_compact(struct text json)
{
    if (json_kind(json) <= JSON_NULL)
        return NULL;
    struct tree_source *source = memory_resize(NULL, sizeof *source + 2 * (json.size + 1), 1);
    *source = (struct tree_source){.size = json.size};
    memcpy(source->text, json.data, json.size);
    memcpy(twin_of(source, source->text), json.data, json.size);
    tree *node = read_value(source, (struct text){source->text, json.size});
    if (is_container(node))
        node->form = FORM_NONE;
    return node; /* NOLINT(clang-analyzer-unix.Malloc): it is not null, so it has the source */
}

tree *tree_parse(struct text json)
{
    AUTO_BUFFER compact = {0};
    json_compact(&compact, json);
    return tree_parse_compact(buffer_text(&compact));
}

bool tree_had_repeats(const tree *node)
{
    return node && node->source && node->source->had_repeats;
}

tree *tree_new_object(void)
{
    tree *node = node_new(TREE_OBJECT, 0);
    node->is_open = true;
    return node;
}

tree *tree_new_array(void)
{
    tree *node = node_new(TREE_ARRAY, 0);
    node->is_open = true;
    return node;
}

tree *tree_new_text(struct text string)
{
    tree *node = node_new(TREE_STRING, string.size + 1);
    char *own = (char *)(node + 1);
    if (string.size)
        memcpy(own, string.data, string.size);
    own[string.size] = '\0';
    node->string = (struct text){own, string.size};
    return node;
}

tree *tree_new_string(const char *string)
{
    return tree_new_text(text_of(string));
}

tree *tree_new_integer(int64_t integer)
{
    tree *node = tree_new_string(integer_format(integer).text);
    node->kind = TREE_INTEGER;
    node->json = node->string;
    node->integer = integer;
    return node;
}

tree *tree_new_bool(bool truth)
{
    tree *node = node_new(TREE_BOOL, 0);
    node->json = node->string = json_truth(truth);
    node->integer = truth;
    return node;
}

tree *tree_retain(tree *node)
{
    if (node)
        node->references++;
    return node;
}

static void member_free(struct tree_member *member)
{
    if (member->owns_key)
        block_free((char *)member->key.data, member->key.size < SMALL_BLOCK);
    tree_release(member->value);
}

void tree_release(tree *node)
{
    if (!node || --node->references)
        return;
    if (is_container(node) && node->members) {
        for (size_t i = 0; i < node->used; i++)
            member_free(&node->members[i]);
        if (node->capacity == USUAL_MEMBERS) {
            pool_give(&member_blocks, node->members);
        } else {
            free(node->members);
            free(node->index);
        }
    }
    if (node->source && !--node->source->references)
        free(node->source);
    block_free(node, node->is_small);
}

/* json-c reads the numbers that are not plain integers. */
double tree_as_real(const tree *node)
{
    if (tree_kind(node) != TREE_REAL)
        return (double)tree_as_integer(node);
    struct json_object *number = json_tokener_parse(node->string.data);
    double value = json_object_get_double(number);
    json_object_put(number);
    return value;
}

int64_t tree_as_integer(const tree *node)
{
    if (tree_kind(node) != TREE_REAL)
        return tree_kind(node) == TREE_INTEGER || tree_kind(node) == TREE_BOOL ? node->integer : 0;
    double real = tree_as_real(node);
    return real >= 0x1p63 ? INT64_MAX : real <= -0x1p63 ? INT64_MIN : (int64_t)real;
}

bool tree_as_bool(const tree *node)
{
    return tree_is_string(node) ? node->string.size > 0 : tree_as_real(node) != 0;
}

/* The index has twice as many slots as there is room for members, which is a power of two. */
static uint32_t *next_slot(const tree *object, size_t *probe)
{
    return &object->index[(*probe)++ & (2 * (size_t)object->capacity - 1)];
}

static void index_member(tree *object, size_t position)
{
    size_t probe = text_hash(object->members[position].key);
    uint32_t *slot = next_slot(object, &probe);
    while (*slot && object->members[*slot - 1].key.data)
        slot = next_slot(object, &probe);
    *slot = (uint32_t)position + 1;
}

static void reindex(tree *object)
{
    free(object->index);
    object->index = NULL;
    if (object->kind != TREE_OBJECT || object->used < FEWEST_INDEXED)
        return;
    object->index = memory_allocate(2 * (size_t)object->capacity * sizeof *object->index);
    for (size_t i = 0; i < object->used; i++)
        if (object->members[i].key.data)
            index_member(object, i);
}

static bool has_key(const struct tree_member *member, struct text key)
{
    return member->key.size == key.size && member->key.data &&
           (!key.size ||
            (member->key.data[0] == key.data[0] && !memcmp(member->key.data, key.data, key.size)));
}

struct tree_member *tree_lookup(tree *object, struct text key)
{
    if (!tree_open(object, TREE_OBJECT))
        return NULL;
    if (!object->index) {
        for (size_t i = 0; i < object->used; i++)
            if (has_key(&object->members[i], key))
                return &object->members[i];
        return NULL;
    }
    size_t probe = text_hash(key);
    for (const uint32_t *slot; *(slot = next_slot(object, &probe));)
        if (has_key(&object->members[*slot - 1], key))
            return &object->members[*slot - 1];
    return NULL;
}

static struct tree_member *add_member(tree *container, struct tree_member member)
{
    bool grows = container->used == container->capacity;
    if (grows) {
        container->capacity = MAX(2 * container->capacity, USUAL_MEMBERS);
        container->members =
            container->used ? memory_resize(container->members, container->capacity, sizeof member)
                            : pool_take(&member_blocks);
    }
    size_t position = container->used++;
    container->members[position] = member;
    container->count++;
    if (container->index && !grows)
        index_member(container, position);
    else if (container->used >= FEWEST_INDEXED)
        reindex(container);
    return &container->members[position];
}

void tree_read_members(tree *container)
{
    struct tree_source *source = container->source;
    bool is_object = container->kind == TREE_OBJECT;
    container->is_open = true;
    for (struct json_cursor each = json_open(container->json, is_object ? JSON_OBJECT : JSON_ARRAY);
         json_next(&each);) {
        struct tree_member member = {.value = read_value(source, each.value)};
        if (is_object)
            member.key = read_key(source, each.key);
        struct tree_member *earlier = is_object ? tree_lookup(container, member.key) : NULL;
        if (!earlier) {
            add_member(container, member);
            continue;
        }
        tree_release(earlier->value);
        earlier->value = member.value;
        source->had_repeats = true;
        container->json = NO_TEXT;
    }
}

static void note_change(tree *container)
{
    assert(container->is_open);
    container->json = NO_TEXT;
    container->is_changed = true;
}

static tree *adopted(tree *taken)
{
    if (is_container(taken) && taken->form == FORM_OF_PARENT)
        taken->form = FORM_NONE;
    return taken;
}

static void replace_value(tree *container, struct tree_member *member, tree *taken)
{
    tree *former = member->value;
    if (former != taken) {
        note_change(container);
        member->value = adopted(taken);
    }
    tree_release(former);
}

void tree_push(tree *array, tree *taken)
{
    tree_insert_element(array, tree_length(array), taken);
}

void tree_insert_element(tree *array, size_t index, tree *taken)
{
    size_t length = tree_length(array);
    assert(tree_is_array(array) && index <= length);
    note_change(array);
    add_member(array, (struct tree_member){0});
    if (index < length)
        memmove(array->members + index + 1, array->members + index,
                (length - index) * sizeof *array->members);
    array->members[index] = (struct tree_member){.value = adopted(taken)};
}

void tree_put_element(tree *array, size_t index, tree *taken)
{
    size_t length = tree_length(array);
    assert(index < length);
    replace_value(array, &array->members[index], taken);
}

void tree_remove_element(tree *array, size_t index)
{
    size_t length = tree_length(array);
    assert(index < length);
    note_change(array);
    member_free(&array->members[index]);
    memmove(array->members + index, array->members + index + 1,
            (length - index - 1) * sizeof *array->members);
    array->count = --array->used;
}

struct tree_member *tree_put_at(tree *object, struct text key, tree *taken)
{
    assert(tree_is_object(object));
    struct tree_member *member = tree_lookup(object, key);
    if (member) {
        replace_value(object, member, taken);
        return member;
    }
    note_change(object);
    return add_member(object,
                      (struct tree_member){key_copy(key), adopted(taken), .owns_key = true});
}

void tree_remove_at(tree *object, struct text key)
{
    struct tree_member *member = tree_lookup(object, key);
    if (!member)
        return;
    note_change(object);
    member_free(member);
    *member = (struct tree_member){0};
    object->count--;
}

static int compare_members(const void *left, const void *right)
{
    const struct tree_member *a = left, *b = right;
    return a->rank == b->rank ? text_compare(a->key, b->key) : a->rank < b->rank ? -1 : 1;
}

void tree_sort(tree *object)
{
    if (!tree_open(object, TREE_OBJECT))
        return;
    bool has_gaps = object->count < object->used;
    for (size_t i = 0, kept = 0; has_gaps && i < object->used; i++)
        if (object->members[i].key.data)
            object->members[kept++] = object->members[i];
    object->used = object->count;
    bool has_moved =
        sort_short(object->members, object->count, sizeof *object->members, compare_members);
    if (has_moved)
        note_change(object);
    if (object->index && (has_gaps || has_moved))
        reindex(object);
}

/* Whether `json` still spells the container. A change is found once, and not from each level. */
static bool is_spelt(tree *container)
{
    for (size_t i = 0; container->json.data && i < container->used; i++) {
        tree *value = container->members[i].value;
        if (is_container(value) && !is_spelt(value))
            container->json = NO_TEXT;
    }
    return container->json.data;
}

bool tree_is_changed(tree *container)
{
    for (size_t i = 0; !container->is_changed && i < container->used; i++) {
        tree *value = container->members[i].value;
        container->is_changed = is_container(value) && tree_is_changed(value);
    }
    return container->is_changed;
}

void tree_set_form(tree *container, uintptr_t form)
{
    assert(is_container(container));
    container->form = form;
    container->is_changed = false;
}

tree *tree_copy(tree *source)
{
    if (!is_container(source))
        return tree_retain(source);
    tree *copy = node_new(source->kind, 0);
    copy->form = source->form;
    copy->is_changed = source->is_changed;
    copy->source = source->source; /* which has the keys that are not owned */
    if (copy->source)
        copy->source->references++;
    if (is_spelt(source)) {
        copy->json = source->json;
        return copy;
    }
    copy->is_open = true;
    for (size_t i = 0; i < source->used; i++) {
        struct tree_member member = source->members[i];
        if (source->kind == TREE_OBJECT && !member.key.data)
            continue;
        if (member.owns_key)
            member.key = key_copy(member.key);
        member.value = tree_copy(member.value);
        add_member(copy, member);
    }
    return copy;
}

void tree_print(struct buffer *out, tree *node)
{
    if (!node) {
        buffer_append(out, TEXT("null"));
    } else if (is_container(node) ? is_spelt(node) : node->json.data != NULL) {
        buffer_append(out, node->json);
    } else if (node->kind == TREE_STRING) {
        json_quote(out, node->string);
    } else if (node->kind == TREE_ARRAY) {
        buffer_put(out, '[');
        TREE_ELEMENTS (element, node) {
            if (element_index)
                buffer_put(out, ',');
            tree_print(out, element);
        }
        buffer_put(out, ']');
    } else {
        char joint = '{';
        TREE_EACH (each, node) {
            buffer_put(out, joint);
            json_quote(out, each.member->key);
            buffer_put(out, ':');
            tree_print(out, each.member->value);
            joint = ',';
        }
        buffer_append(out, joint == '{' ? TEXT("{}") : TEXT("}"));
    }
}

static bool has_equal_members(tree *a, tree *b)
{
    if (tree_member_count(a) != tree_member_count(b) || tree_length(a) != tree_length(b))
        return false;
    TREE_ELEMENTS (element, a)
        if (!tree_equal(element, tree_element(b, element_index)))
            return false;
    TREE_EACH (each, a) {
        const struct tree_member *other = tree_lookup(b, each.member->key);
        if (!other || !tree_equal(each.member->value, other->value))
            return false;
    }
    return true;
}

bool tree_is_spelt_alike(tree *a, tree *b)
{
    return is_container(a) && is_container(b) && is_spelt(a) && is_spelt(b) &&
           (a->json.data == b->json.data || text_equal(a->json, b->json));
}

bool tree_equal(tree *a, tree *b)
{
    if (a == b || tree_kind(a) != tree_kind(b))
        return a == b;
    switch (tree_kind(a)) {
    case TREE_STRING:
        return text_equal(a->string, b->string);
    case TREE_REAL:
        return tree_as_real(a) == tree_as_real(b);
    case TREE_ARRAY:
    case TREE_OBJECT:
        return tree_is_spelt_alike(a, b) || has_equal_members(a, b);
    default:
        return tree_as_integer(a) == tree_as_integer(b);
    }
}
