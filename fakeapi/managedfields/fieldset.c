#include "fakeapi/managedfields/fieldset.h"

#include "fakeapi/codec/normalise.h"

#include <assert.h>

#define ITSELF TEXT(".")

void fieldset_free(fieldset *set)
{
    tree_release(set->root);
    set->root = NULL;
}

size_t path_descend(struct buffer *path, const char *prefix, struct text rest)
{
    size_t size = path->size;
    buffer_add(path, prefix);
    buffer_append(path, rest);
    buffer_put(path, '\0');
    return size;
}

void path_describe(struct buffer *out, struct text path)
{
    struct error ignored;
    TEXT_EACH (step, path, '\0') {
        if (text_skip(&step, "k:") && json_validate(&step, &ignored)) {
            char joint = '[';
            JSON_MEMBERS (key, step) {
                buffer_printf(out, "%c%.*s=%.*s", joint, TEXT_ARG(key.key), TEXT_ARG(key.value));
                joint = ',';
            }
            buffer_put(out, ']');
        } else if (text_skip(&step, "f:")) {
            buffer_printf(out, ".%.*s", TEXT_ARG(step));
        } else {
            buffer_printf(out, "[=%.*s]", TEXT_ARG(text_from(step, MIN(step.size, 2))));
        }
    }
}

bool fieldset_is_empty(const fieldset *set)
{
    return !set->root || tree_is_empty(set->root);
}

static tree *root_of(fieldset *set)
{
    if (!set->root)
        set->root = tree_new_object();
    return set->root;
}

static tree *child_of(tree *node, struct text step)
{
    tree *child = tree_member_at(node, step);
    return tree_is_object(child) ? child : NULL;
}

static bool is_child(const struct tree_member *member)
{
    return tree_is_object(member->value) && !text_equal(member->key, ITSELF);
}

/* Not for the root, which is never a member. */
static bool is_member(tree *node)
{
    return node && (tree_is_empty(node) || tree_lookup(node, ITSELF));
}

/* Says in the node whether it is a member, now that its children are settled. Returns whether it
 * stands for anything. */
static bool settle(tree *node, bool has_itself)
{
    bool is_marked = tree_lookup(node, ITSELF);
    bool has_children = tree_member_count(node) > is_marked;
    if (has_itself && has_children && !is_marked)
        tree_put_at(node, ITSELF, tree_new_object());
    else if (!has_itself || !has_children)
        tree_remove_at(node, ITSELF);
    return has_itself || has_children;
}

static void add_below(tree *node, bool has_itself, struct text path)
{
    if (path.size) {
        struct text step = text_cut(&path, '\0');
        tree *child = child_of(node, step);
        bool was_member = is_member(child);
        if (!child)
            child = tree_put_at(node, step, tree_new_object())->value;
        add_below(child, was_member || !path.size, path);
    }
    settle(node, has_itself);
}

void fieldset_add(fieldset *set, struct text path)
{
    add_below(root_of(set), false, path);
}

static tree *node_at(const fieldset *set, struct text path)
{
    tree *node = fieldset_is_empty(set) ? NULL : set->root;
    TEXT_EACH (step, path, '\0')
        node = child_of(node, step);
    return node;
}

bool fieldset_has(const fieldset *set, struct text path)
{
    return is_member(node_at(set, path));
}

bool fieldset_reaches(const fieldset *set, struct text path)
{
    return node_at(set, path);
}

/* Whether `a` is the quicker to go through. It is opened only if `b` is large. */
static bool is_smaller(tree *a, tree *b)
{
    enum { LARGE = 16 };
    return tree_member_count(b) > LARGE && tree_member_count(a) < tree_member_count(b);
}

static void list_shared(tree *a, tree *b, struct buffer *path, struct map *paths)
{
    if (is_smaller(a, b)) {
        list_shared(b, a, path, paths);
        return;
    }
    TREE_EACH (each, b) {
        tree *twin = is_child(each.member) ? child_of(a, each.member->key) : NULL;
        if (!twin)
            continue;
        size_t size = path_descend(path, "", each.member->key);
        if (is_member(twin) && is_member(each.member->value))
            map_slot(paths, buffer_text(path));
        list_shared(twin, each.member->value, path, paths);
        buffer_truncate(path, size);
    }
}

void fieldset_list_shared(const fieldset *a, const fieldset *b, struct map *paths)
{
    AUTO_BUFFER path = {0};
    list_shared(a->root, b->root, &path, paths);
}

static void join_below(tree *node, tree *other)
{
    TREE_EACH (each, other) {
        if (!is_child(each.member))
            continue;
        tree *added = each.member->value, *child = child_of(node, each.member->key);
        if (!child) {
            tree_put_at(node, each.member->key, tree_copy(added));
            continue;
        }
        bool has_itself = is_member(child) || is_member(added);
        join_below(child, added);
        settle(child, has_itself);
    }
}

void fieldset_join(fieldset *set, const fieldset *other)
{
    if (!fieldset_is_empty(set)) {
        join_below(set->root, other->root);
    } else if (set != other) {
        fieldset_free(set);
        set->root = tree_copy(other->root);
    }
}

static void subtract_below(tree *node, tree *other)
{
    tree *walked = is_smaller(node, other) ? node : other;
    TREE_EACH (each, walked) {
        if (!is_child(each.member))
            continue;
        struct text step = each.member->key;
        tree *child = walked == node ? each.member->value : child_of(node, step);
        tree *unwanted = walked == node ? child_of(other, step) : each.member->value;
        if (!child || !unwanted)
            continue;
        bool has_itself = is_member(child) && !is_member(unwanted);
        subtract_below(child, unwanted);
        if (!settle(child, has_itself))
            tree_remove_at(node, step);
    }
}

void fieldset_subtract(fieldset *set, const fieldset *other)
{
    subtract_below(set->root, other->root);
}

static void drop_below(tree *node, struct text dotted, bool is_deep)
{
    char step[64] = "f:";
    struct text name = text_cut(&dotted, '.');
    assert(name.size < sizeof step - strlen("f:"));
    memcpy(step + strlen("f:"), name.data, name.size);
    struct text key = {step, strlen("f:") + name.size};
    tree *child = child_of(node, key);
    if (!child)
        return;
    bool has_itself = dotted.size && is_member(child);
    if (dotted.size)
        drop_below(child, dotted, is_deep);
    if ((is_deep && !dotted.size) || !settle(child, has_itself))
        tree_remove_at(node, key);
}

void fieldset_drop(fieldset *set, struct text dotted, bool is_deep)
{
    drop_below(set->root, dotted, is_deep);
}

/* A new tree of what `fields` means, or NULL if that is nothing. */
static tree *tidied(tree *fields, bool has_itself)
{
    AUTO_TREE *node = tree_new_object();
    TREE_EACH (each, fields) {
        tree *given = each.member->value;
        tree *child = is_child(each.member) ? tidied(given, is_member(given)) : NULL;
        if (child)
            tree_put_at(node, each.member->key, child);
    }
    return settle(node, has_itself) ? tree_retain(node) : NULL;
}

void fieldset_read(fieldset *set, tree *fields)
{
    AUTO_FIELDSET given = {tidied(fields, false)};
    fieldset_join(set, &given);
}

void fieldset_take(fieldset *set, tree *taken)
{
    AUTO_FIELDSET given = {taken};
    if (!tree_is_object(taken))
        return;
    normalise_vouch_untyped(taken);
    fieldset_join(set, &given);
}
