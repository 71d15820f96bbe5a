#include "fakeapi/managedfields/walk.h"

#include "fakeapi/managedfields/parts.h"

/* Writes the key of the part in FieldsV1, and opens its object. */
static void open_step(struct buffer *out, const struct value_part *part)
{
    json_comma(out);
    buffer_append(out, part->is_member ? TEXT("\"f:") : TEXT("\""));
    json_escape(out, part->name);
    buffer_append(out, TEXT("\":{"));
}

/* Closes the object of a step that was opened at `start`, or takes it back if it has no use. */
static void close_step(struct buffer *out, size_t start, bool is_member)
{
    if (is_member || out->data[out->size - 1] != '{')
        buffer_put(out, '}');
    else
        buffer_truncate(out, start);
}

static void mark_member(struct buffer *out)
{
    buffer_append(out, TEXT("\".\":{}"));
}

static void take_written(fieldset *set, struct buffer *json)
{
    if (json->size == strlen("{"))
        return;
    buffer_put(json, '}');
    fieldset_take(set, tree_parse_compact(buffer_text(json)));
}

struct application {
    struct buffer path;
    fieldset *found;
    bool allows_unknown;
    struct error *error;
};

static bool refuse(struct application *self, const char *why)
{
    AUTO_BUFFER where = {0};
    path_describe(&where, buffer_text(&self->path));
    return fail(self->error, "%s: %s", buffer_string(&where), why);
}

static bool add_applied(struct application *self, struct shape shape, tree *value)
{
    AUTO_PARTS parts = parts_of(shape, value);
    bool is_bare = !parts.count && shape_layout(shape, value) != LAYOUT_ELEMENTS;
    if (is_bare || !shape.is_declared)
        fieldset_add(self->found, buffer_text(&self->path));
    PARTS_EACH (part, &parts) {
        if (part->lacks_key)
            return refuse(self,
                          "associative list with keys has an element that omits all key fields");
        size_t size = path_descend(&self->path, part_prefix(part), part->name);
        struct shape inner = part_shape(&parts, part);
        if (inner.is_unknown && !self->allows_unknown)
            return refuse(self, "field not declared in schema");
        if (part->is_repeated)
            return refuse(self, "duplicate entries for key");
        if (!add_applied(self, inner, part->value))
            return false;
        buffer_truncate(&self->path, size);
    }
    return true;
}

bool fields_applied(struct shape shape, tree *configuration, bool allows_unknown, fieldset *applied,
                    struct error *error)
{
    struct application self = {.found = applied, .allows_unknown = allows_unknown, .error = error};
    bool ok = add_applied(&self, shape, configuration);
    buffer_free(&self.path);
    return ok;
}

/* Writes a part that only one side has, and all within it. */
static void write_whole(struct buffer *out, const struct parts *siblings,
                        const struct value_part *part)
{
    open_step(out, part);
    if (tree_is_object(part->value) || tree_is_array(part->value)) {
        AUTO_PARTS parts = parts_of(part_shape(siblings, part), part->value);
        if (parts.count)
            mark_member(out);
        for (size_t i = 0; i < parts.count; i++)
            if (!parts.sorted[i]->is_repeated)
                write_whole(out, &parts, parts.sorted[i]);
    }
    buffer_put(out, '}');
}

/* FieldsV1, as far as it has been written. */
struct comparison {
    struct buffer changed, removed;
};

static bool compare_parts(struct comparison *self, struct shape shape, tree *before, tree *after);

static void compare_twins(struct comparison *self, const struct parts *siblings,
                          const struct value_part *before, const struct value_part *after)
{
    if (tree_equal(before->value, after->value))
        return;
    size_t changed = self->changed.size, removed = self->removed.size;
    open_step(&self->changed, after);
    open_step(&self->removed, after);
    bool has_parts = compare_parts(self, part_shape(siblings, after), before->value, after->value);
    close_step(&self->changed, changed, !has_parts);
    close_step(&self->removed, removed, false);
}

/* The part at `*at` in the order of steps, after moving that past any repeats. NULL at the end. */
static const struct value_part *peek(const struct parts *parts, size_t *at)
{
    while (*at < parts->count && parts->sorted[*at]->is_repeated)
        ++*at;
    return *at < parts->count ? parts->sorted[*at] : NULL;
}

/* Returns whether either side has any. */
static bool compare_parts(struct comparison *self, struct shape shape, tree *before, tree *after)
{
    AUTO_PARTS old = parts_of(shape, before);
    AUTO_PARTS new = parts_of(shape, after);
    for (size_t i = 0, j = 0;;) {
        const struct value_part *left = peek(&old, &i), *right = peek(&new, &j);
        if (!left && !right)
            return old.count || new.count;
        int order = !left ? 1 : !right ? -1 : part_compare(left, right);
        if (order < 0)
            write_whole(&self->removed, &old, left);
        else if (order > 0)
            write_whole(&self->changed, &new, right);
        else
            compare_twins(self, &new, left, right);
        i += order <= 0;
        j += order >= 0;
    }
}

void fields_compare(struct shape shape, tree *before, tree *after, fieldset *changed,
                    fieldset *removed)
{
    enum { USUAL_SIZE = 2048 };
    struct comparison self = {0};
    buffer_reserve(&self.changed, USUAL_SIZE);
    buffer_put(&self.changed, '{');
    buffer_put(&self.removed, '{');
    compare_parts(&self, shape, before, after);
    take_written(changed, &self.changed);
    take_written(removed, &self.removed);
    buffer_free(&self.changed);
    buffer_free(&self.removed);
}

static tree *merge_part(const struct parts *live, const struct value_part *part)
{
    const struct value_part *present = parts_find(live, part);
    return fields_merge(part_shape(live, part), present ? present->value : NULL, part->value);
}

/* Applied elements come in their own order. Before each come the other elements that stood ahead
 * of the next one that both lists have. */
static tree *merge_elements(const struct parts *live, const struct parts *applied)
{
    tree *merged = tree_new_array();
    size_t at = 0, shared = 0;
    for (size_t next = 0; next <= applied->count; next++) {
        shared = MAX(shared, next);
        while (shared < applied->count && !parts_find(live, &applied->items[shared]))
            shared++;
        const struct value_part *awaited = shared < applied->count ? &applied->items[shared] : NULL;
        for (; at < live->count; at++) {
            const struct value_part *twin = parts_find(applied, &live->items[at]);
            if (twin && twin == awaited)
                break;
            if (!twin)
                tree_push(merged, tree_copy(live->items[at].value));
        }
        if (next < applied->count)
            tree_push(merged, merge_part(live, &applied->items[next]));
    }
    return merged;
}

tree *fields_merge(struct shape shape, tree *live, tree *configuration)
{
    AUTO_PARTS present = parts_of(shape, live);
    if (!present.count || (configuration && tree_kind(live) != tree_kind(configuration)))
        return tree_copy(configuration);
    AUTO_PARTS applied = parts_of(shape, configuration);
    if (tree_is_array(live))
        return merge_elements(&present, &applied);
    tree *merged = tree_copy(live);
    PARTS_EACH (part, &applied)
        tree_put_at(merged, part->name, merge_part(&present, part));
    return merged;
}

/* Whoever has something within a declared field holds that field too. */
static bool holds(const fieldset *set, struct shape shape, struct text path)
{
    return shape.is_declared ? fieldset_reaches(set, path) : fieldset_has(set, path);
}

/* Returns whether the part is to go as a whole. */
static bool prune_part(struct buffer *path, const struct parts *siblings,
                       const struct value_part *part, const fieldset *released,
                       const fieldset *kept);

static void prune(struct buffer *path, struct shape shape, tree *value, const fieldset *released,
                  const fieldset *kept)
{
    AUTO_PARTS parts = parts_of(shape, value);
    size_t staying = 0;
    PARTS_EACH (part, &parts) {
        bool goes = prune_part(path, &parts, part, released, kept);
        if (goes && part->is_member)
            tree_remove_at(value, part->name);
        else if (!goes && !part->is_member)
            tree_put_element(value, staying++, tree_retain(part->value));
    }
    while (parts.count && tree_length(value) > staying)
        tree_remove_element(value, tree_length(value) - 1);
}

static bool prune_part(struct buffer *path, const struct parts *siblings,
                       const struct value_part *part, const fieldset *released,
                       const fieldset *kept)
{
    size_t size = path_descend(path, part_prefix(part), part->name);
    struct text here = buffer_text(path);
    struct shape shape = part_shape(siblings, part);
    bool goes = holds(released, shape, here) && !holds(kept, shape, here);
    if (!goes && fieldset_reaches(released, here))
        prune(path, shape, part->value, released, kept);
    buffer_truncate(path, size);
    return goes;
}

void fields_prune(struct shape shape, tree *object, const fieldset *released, const fieldset *kept)
{
    AUTO_BUFFER path = {0};
    prune(&path, shape, object, released, kept);
}
