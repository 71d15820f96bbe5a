/* A JSON value while it is being changed. NULL is JSON's null, and also "absent".
 *
 * A write changes a few fields of a big object, so a tree costs only as much as is looked at:
 *
 * 1. An array or object that is parsed stays a span of its text until it is *opened*, by the first
 *    look inside it. Its own members then start closed.
 * 2. It keeps that span until it, or something within it, changes. Till then it is printed, copied
 *    and compared as text.
 * 3. Strings, numbers and booleans never change, so a copy shares them.
 *
 * A tree passed in is borrowed unless its parameter is named `taken`. One returned is borrowed from
 * its parent unless it is new: then the caller releases it. Whatever reads a container takes any
 * other value as an empty one. */
#pragma once

#include "common/json/write.h"

enum tree_kind {
    TREE_NULL,
    TREE_BOOL,
    TREE_INTEGER,
    TREE_REAL,
    TREE_STRING,
    TREE_ARRAY,
    TREE_OBJECT
};

typedef struct tree tree;

struct tree_member {
    struct text key; /* NUL-terminated. Absent in an array, and once the member is removed */
    tree *value;
    uint32_t rank; /* the caller's, for `tree_sort` */
    bool owns_key;
};

/* Only node.c writes these fields. */
struct tree {
    uint32_t references;
    enum tree_kind kind : 8;
    bool is_open, is_small;
    bool is_changed;            /* since it was parsed or last given a form */
    struct tree_source *source; /* the text that it was parsed from, or NULL */
    struct text json;           /* its span of that. Absent once it has changed */
    union {
        struct {
            struct text string; /* NUL-terminated. Of a number or a boolean, its spelling */
            int64_t integer;
        };
        struct {
            struct tree_member *members;
            uint32_t *index; /* of a large object: a hash table of positions, counted from 1 */
            uintptr_t form;
            uint32_t used, count, capacity; /* `used` counts the removed members too */
        };
    };
};

/* New. The JSON must be valid and have no space in front: `json_validate` sees to both. No text
 * gives NULL. Of a repeated key the last value counts, as in Go. A NUL in a key is read as another
 * control character, so that it cuts nothing short. */
tree *tree_parse(struct text json);
/* The same for JSON that `json_compact` would leave as it is. */
tree *tree_parse_compact(struct text json);

/* Whether any object that has been opened of the text of this tree had a key twice. */
bool tree_had_repeats(const tree *node);

/* All new. */
tree *tree_new_object(void);
tree *tree_new_array(void);
tree *tree_new_text(struct text string);
tree *tree_new_string(const char *string);
tree *tree_new_integer(int64_t integer);
tree *tree_new_bool(bool truth);
tree *tree_copy(tree *source);

tree *tree_retain(tree *node);
void tree_release(tree *node);

static inline void tree_release_variable(tree **variable)
{
    tree_release(*variable);
}
#define AUTO_TREE SCOPED(tree_release_variable) tree

/* Compact, and spelt as Go spells it. */
void tree_print(struct buffer *out, tree *node);

/* Whether they are containers whose text is the same, which is quick to tell. Then they are equal.
 */
bool tree_is_spelt_alike(tree *a, tree *b);

/* The order of members does not matter, and 1 is not 1.0. */
bool tree_equal(tree *a, tree *b);

static inline enum tree_kind tree_kind(const tree *node)
{
    return node ? node->kind : TREE_NULL;
}

/* As Go's messages have it: "bool", "number". */
const char *tree_kind_name(enum tree_kind kind);

static inline bool tree_is_object(const tree *node)
{
    return tree_kind(node) == TREE_OBJECT;
}

static inline bool tree_is_array(const tree *node)
{
    return tree_kind(node) == TREE_ARRAY;
}

static inline bool tree_is_string(const tree *node)
{
    return tree_kind(node) == TREE_STRING;
}

/* A string's contents, or the spelling of a number or a boolean. "" for all else. */
static inline struct text tree_as_text(const tree *node)
{
    return node && node->kind < TREE_ARRAY ? node->string : TEXT("");
}

static inline const char *tree_as_string(const tree *node)
{
    return tree_as_text(node).data;
}

/* The nearest to a number or a boolean, and 0 for all else. */
int64_t tree_as_integer(const tree *node);
double tree_as_real(const tree *node);

/* Whether it is true, a number other than 0, or a string with something in it. */
bool tree_as_bool(const tree *node);

/* The slow part of `tree_open`. */
void tree_read_members(tree *container);

/* `node` if it is a container of that kind, with its `members` ready; else NULL. */
static inline tree *tree_open(tree *node, enum tree_kind kind)
{
    if (!node || node->kind != kind)
        return NULL;
    if (!node->is_open)
        tree_read_members(node);
    return node;
}

static inline size_t tree_length(tree *array)
{
    const tree *opened = tree_open(array, TREE_ARRAY);
    return opened ? opened->count : 0;
}

/* Whether an array or object has nothing in it, which needs no opening. */
static inline bool tree_is_empty(const tree *container)
{
    return container->is_open ? !container->count : container->json.size == strlen("{}");
}

/* NULL past the end. */
static inline tree *tree_element(tree *array, size_t index)
{
    return array && index < tree_length(array) ? array->members[index].value : NULL;
}

#define TREE_ELEMENTS(element, array)                                                              \
    for (size_t element##_index = 0, element##_once = 1;                                           \
         element##_once && element##_index < tree_length(array); element##_index++)                \
        for (tree *element = (element##_once = 0, tree_element(array, element##_index));           \
             !element##_once; element##_once = 1)

/* `index` is at most the array's length, for inserting; and else below it. */
void tree_push(tree *array, tree *taken);
void tree_insert_element(tree *array, size_t index, tree *taken);
void tree_put_element(tree *array, size_t index, tree *taken);
void tree_remove_element(tree *array, size_t index);

static inline size_t tree_member_count(tree *object)
{
    const tree *opened = tree_open(object, TREE_OBJECT);
    return opened ? opened->count : 0;
}

/* The first member from `*position` on, which is moved past it. NULL at the end. */
static inline struct tree_member *tree_next_member(tree *object, size_t *position)
{
    if (tree_open(object, TREE_OBJECT))
        while (*position < object->used)
            if (object->members[(*position)++].key.data)
                return &object->members[*position - 1];
    return NULL;
}

struct tree_cursor {
    tree *object;
    size_t position;
    struct tree_member *member; /* it lasts until the object gains another */
};

/* The body may add, replace and remove members. */
#define TREE_EACH(cursor, node)                                                                    \
    for (struct tree_cursor cursor = {.object = (node)};                                           \
         (cursor.member = tree_next_member(cursor.object, &cursor.position));)

/* The same, with each member's key as a C string, and its value. */
#define TREE_MEMBERS(name, held, node)                                                             \
    for (struct tree_cursor name##_at = {.object = (node)};                                        \
         !name##_at.member &&                                                                      \
         (name##_at.member = tree_next_member(name##_at.object, &name##_at.position));)            \
        for (UNUSED const char *name = name##_at.member->key.data, *name##_once = ""; name##_once; \
             name##_once = NULL)                                                                   \
            for (UNUSED tree *held = name##_at.member->value; name##_at.member;                    \
                 name##_at.member = NULL)

/* NULL if there is no such member. It lasts until the object gains another. */
struct tree_member *tree_lookup(tree *object, struct text key);

/* The value under one key, which may hold dots. */
static inline tree *tree_member_at(tree *object, struct text key)
{
    const struct tree_member *member = tree_lookup(object, key);
    return member ? member->value : NULL;
}

static inline tree *tree_member(tree *object, const char *key)
{
    return tree_member_at(object, text_of(key));
}

/* Whether the member is there, even if it is null. */
static inline bool tree_has(tree *object, const char *key)
{
    return tree_lookup(object, text_of(key));
}

/* Replaces a member's value, or adds a member at the end. `object` must be one. NULL is kept as
 * null. */
struct tree_member *tree_put_at(tree *object, struct text key, tree *taken);

static inline void tree_put(tree *object, const char *key, tree *taken)
{
    tree_put_at(object, text_of(key), taken);
}

void tree_remove_at(tree *object, struct text key);

static inline void tree_remove(tree *object, const char *key)
{
    tree_remove_at(object, text_of(key));
}

/* Puts an object's members in order of their ranks, and of their keys where those are the same. */
void tree_sort(tree *object);

/* A *form* is a caller's number for a shape into which it has brought a container, such as the
 * address of a type. It lets the caller pass over what it has already done.
 *
 * A container that is opened gives its members FORM_OF_PARENT: they are in shape if it is. They
 * lose that when they are put anywhere else. */
enum { FORM_NONE, FORM_OF_PARENT };

void tree_set_form(tree *container, uintptr_t form);

/* Whether it has changed, or anything within it has, since it was parsed or given its form. */
bool tree_is_changed(tree *container);
