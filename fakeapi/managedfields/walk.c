#include "fakeapi/managedfields/walk.h"

/* A member or an element. A value that is JSON's null is there, and NULL. */
struct part {
    char *step;
    tree *value;
    struct shape shape;
    bool lacks_key, is_repeated;
};

enum { FEW_PARTS = 16 };

struct parts {
    VECTOR(struct part) list;
    struct map by_step; /* only if there are more than FEW_PARTS */
};

static void parts_free(struct parts *parts)
{
    VECTOR_EACH (part, &parts->list)
        free(part->step);
    free(parts->list.items);
    map_clear(&parts->by_step, NULL);
}

#define AUTO_PARTS SCOPED(parts_free) struct parts

/* The first with the same step. */
static const struct part *counterpart(const struct parts *parts, const struct part *part)
{
    if (parts->list.count > FEW_PARTS)
        return map_get(&parts->by_step, text_of(part->step));
    VECTOR_EACH (candidate, &parts->list)
        if (string_equal(candidate->step, part->step))
            return candidate;
    return NULL;
}

static char *member_step(const char *key)
{
    char *step = memory_resize(NULL, strlen(key) + sizeof "f:", 1);
    stpcpy(stpcpy(step, "f:"), key);
    return step;
}

/* None, if the value is one whole. */
static struct parts parts_of(struct shape shape, tree *value)
{
    struct parts parts = {0};
    enum layout layout = shape_layout(shape, value);
    if (layout == LAYOUT_MEMBERS) {
        TREE_MEMBERS (key, member, value)
            VECTOR_PUSH(&parts.list,
                        (struct part){member_step(key), member, .shape = shape_member(shape, key)});
    }
    TREE_ELEMENTS (element, layout == LAYOUT_ELEMENTS ? value : NULL) {
        char *step = shape_step(shape, element);
        VECTOR_PUSH(&parts.list, (struct part){step ? step : string_copy("k:{}"), element,
                                               shape_element(shape), .lacks_key = !step});
    }
    if (parts.list.count > FEW_PARTS)
        for (size_t i = parts.list.count; i--;)
            map_put(&parts.by_step, text_of(parts.list.items[i].step), &parts.list.items[i]);
    if (layout == LAYOUT_ELEMENTS)
        VECTOR_EACH (part, &parts.list)
            part->is_repeated = counterpart(&parts, part) != part;
    return parts;
}

static const char *key_of(const struct part *member)
{
    return member->step + strlen("f:");
}

struct walk {
    struct buffer path;
    fieldset *found, *removed;
    bool allows_unknown;
    struct error *error;
};

static bool refuse(struct walk *walk, const char *why)
{
    AUTO_BUFFER where = {0};
    path_describe(&where, buffer_text(&walk->path));
    return fail(walk->error, "%s: %s", buffer_string(&where), why);
}

static bool add_applied(struct walk *walk, struct shape shape, tree *value)
{
    AUTO_PARTS parts = parts_of(shape, value);
    bool is_bare = !parts.list.count && shape_layout(shape, value) != LAYOUT_ELEMENTS;
    if (is_bare || !shape.is_declared)
        fieldset_add(walk->found, buffer_text(&walk->path));
    VECTOR_EACH (part, &parts.list) {
        if (part->lacks_key)
            return refuse(walk,
                          "associative list with keys has an element that omits all key fields");
        size_t size = path_descend(&walk->path, "", part->step);
        if (part->shape.is_unknown && !walk->allows_unknown)
            return refuse(walk, "field not declared in schema");
        if (part->is_repeated)
            return refuse(walk, "duplicate entries for key");
        if (!add_applied(walk, part->shape, part->value))
            return false;
        buffer_truncate(&walk->path, size);
    }
    return true;
}

bool fields_applied(struct shape shape, tree *configuration, bool allows_unknown, fieldset *applied,
                    struct error *error)
{
    struct walk walk = {.found = applied, .allows_unknown = allows_unknown, .error = error};
    bool ok = add_applied(&walk, shape, configuration);
    buffer_free(&walk.path);
    return ok;
}

/* Either side is NULL where the object has nothing at this step. */
static void compare(struct walk *walk, const struct part *before, const struct part *after)
{
    if (before && after && tree_equal(before->value, after->value))
        return;
    const struct part *either = after ? after : before;
    size_t size = either->step ? path_descend(&walk->path, "", either->step) : 0;
    AUTO_PARTS old = parts_of(either->shape, before ? before->value : NULL);
    AUTO_PARTS new = parts_of(either->shape, after ? after->value : NULL);
    if (!before || !after || (!old.list.count && !new.list.count))
        fieldset_add(after ? walk->found : walk->removed, buffer_text(&walk->path));
    VECTOR_EACH (part, &new.list)
        if (!part->is_repeated)
            compare(walk, counterpart(&old, part), part);
    VECTOR_EACH (part, &old.list)
        if (!counterpart(&new, part))
            compare(walk, part, NULL);
    buffer_truncate(&walk->path, size);
}

void fields_compare(struct shape shape, tree *before, tree *after, fieldset *changed,
                    fieldset *removed)
{
    struct walk walk = {.found = changed, .removed = removed};
    compare(&walk, &(struct part){.value = before, .shape = shape},
            &(struct part){.value = after, .shape = shape});
    buffer_free(&walk.path);
}

static tree *merge_part(const struct parts *live, const struct part *part)
{
    const struct part *present = counterpart(live, part);
    return fields_merge(part->shape, present ? present->value : NULL, part->value);
}

/* The first element from `start` on that the live list has too. */
static const struct part *next_shared(const struct parts *live, const struct parts *applied,
                                      size_t start)
{
    for (size_t i = start; i < applied->list.count; i++)
        if (counterpart(live, &applied->list.items[i]))
            return &applied->list.items[i];
    return NULL;
}

/* Applied elements come in their own order. Before each come the other elements that stood ahead
 * of the next one that both lists have. */
static tree *merge_elements(const struct parts *live, const struct parts *applied)
{
    tree *merged = tree_new_array();
    size_t at = 0;
    for (size_t next = 0; next <= applied->list.count; next++) {
        const struct part *awaited = next_shared(live, applied, next);
        for (; at < live->list.count; at++) {
            const struct part *twin = counterpart(applied, &live->list.items[at]);
            if (twin && twin == awaited)
                break;
            if (!twin)
                tree_push(merged, tree_copy(live->list.items[at].value));
        }
        if (next < applied->list.count)
            tree_push(merged, merge_part(live, &applied->list.items[next]));
    }
    return merged;
}

tree *fields_merge(struct shape shape, tree *live, tree *configuration)
{
    AUTO_PARTS present = parts_of(shape, live);
    AUTO_PARTS applied = parts_of(shape, configuration);
    bool is_alike = tree_kind(live) == tree_kind(configuration);
    if (!present.list.count || (configuration && !is_alike))
        return tree_copy(configuration);
    if (tree_is_array(live))
        return merge_elements(&present, &applied);
    tree *merged = tree_new_object();
    VECTOR_EACH (part, &present.list)
        if (!counterpart(&applied, part))
            tree_put(merged, key_of(part), tree_copy(part->value));
    VECTOR_EACH (part, &applied.list)
        tree_put(merged, key_of(part), merge_part(&present, part));
    return merged;
}

/* Whoever has something within a declared field holds that field too. */
static bool holds(const fieldset *set, const struct part *part, struct text path)
{
    return part->shape.is_declared ? fieldset_reaches(set, path) : fieldset_has(set, path);
}

static void prune(struct buffer *path, struct shape shape, tree *value, const fieldset *released,
                  const fieldset *kept)
{
    AUTO_PARTS parts = parts_of(shape, value);
    for (size_t i = parts.list.count; i--;) {
        const struct part *part = &parts.list.items[i];
        size_t size = path_descend(path, "", part->step);
        struct text here = buffer_text(path);
        if (!holds(released, part, here) || holds(kept, part, here)) {
            if (fieldset_reaches(released, here))
                prune(path, part->shape, part->value, released, kept);
        } else if (tree_is_array(value)) {
            tree_remove_element(value, i);
        } else {
            tree_remove(value, key_of(part));
        }
        buffer_truncate(path, size);
    }
}

void fields_prune(struct shape shape, tree *object, const fieldset *released, const fieldset *kept)
{
    AUTO_BUFFER path = {0};
    prune(&path, shape, object, released, kept);
}
