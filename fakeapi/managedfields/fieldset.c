#include "fakeapi/managedfields/fieldset.h"

void fieldset_free(fieldset *set)
{
    map_clear(set, NULL);
}

size_t path_descend(struct buffer *path, const char *prefix, const char *rest)
{
    size_t size = path->size;
    buffer_add(path, prefix);
    buffer_add(path, rest);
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

void fieldset_add(fieldset *set, struct text path)
{
    if (path.size)
        map_put(set, path, set);
}

bool fieldset_has(const fieldset *set, struct text path)
{
    return map_get(set, path);
}

static bool is_within(const struct map_entry *entry, struct text path)
{
    return entry && entry->key.size >= path.size && !memcmp(entry->key.data, path.data, path.size);
}

bool fieldset_reaches(const fieldset *set, struct text path)
{
    return is_within(map_seek(set, path), path);
}

void fieldset_join(fieldset *set, const fieldset *other)
{
    MAP_EACH (entry, other)
        fieldset_add(set, entry->key);
}

void fieldset_subtract(fieldset *set, const fieldset *other)
{
    MAP_EACH (entry, other)
        map_remove(set, entry->key);
}

void fieldset_drop(fieldset *set, struct text dotted, bool is_deep)
{
    if (!set->count)
        return;
    AUTO_BUFFER path = {0};
    TEXT_EACH (name, dotted, '.') {
        buffer_add(&path, "f:");
        buffer_append(&path, name);
        buffer_put(&path, '\0');
    }
    map_remove(set, buffer_text(&path));
    while (is_deep && fieldset_reaches(set, buffer_text(&path)))
        map_remove(set, map_seek(set, buffer_text(&path))->key);
}

static void read_below(fieldset *set, tree *fields, struct buffer *path)
{
    if (!tree_is_object(fields))
        return;
    if (!tree_member_count(fields) || tree_member(fields, "."))
        fieldset_add(set, buffer_text(path));
    TREE_MEMBERS (step, below, fields) {
        if (string_equal(step, "."))
            continue;
        size_t size = path_descend(path, "", step);
        read_below(set, below, path);
        buffer_truncate(path, size);
    }
}

void fieldset_read(fieldset *set, tree *fields)
{
    AUTO_BUFFER path = {0};
    read_below(set, fields, &path);
}

/* Closes the objects of `open`'s steps that `path` does not share, and returns what is left of
 * `path` to open. */
static struct text close_steps(struct buffer *json, struct text open, struct text path)
{
    while (open.size > path.size || (open.size && memcmp(open.data, path.data, open.size) != 0)) {
        const char *parent_end = memrchr(open.data, '\0', open.size - 1);
        open.size = parent_end ? (size_t)(parent_end - open.data) + 1 : 0;
        buffer_put(json, '}');
    }
    return text_from(path, open.size);
}

tree *fieldset_write(const fieldset *set)
{
    AUTO_BUFFER json = {0};
    struct text open = NO_TEXT;
    buffer_put(&json, '{');
    MAP_EACH (entry, set) {
        TEXT_EACH (step, close_steps(&json, open, entry->key), '\0') {
            json_comma(&json);
            json_quote(&json, step);
            buffer_append(&json, TEXT(":{"));
        }
        if (is_within(map_next(entry), entry->key))
            buffer_append(&json, TEXT("\".\":{}"));
        open = entry->key;
    }
    close_steps(&json, open, NO_TEXT);
    buffer_put(&json, '}');
    return tree_parse_compact(buffer_text(&json));
}
