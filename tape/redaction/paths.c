/* The paths that a user names, and the removal of the members that they lead to. */
#include "tape/redaction/parts.h"

#include <assert.h>
#include <fnmatch.h>
#include <strings.h>

/* More than a name, a label's key or a ConfigMap's can have. The rest of a key is not matched. */
enum { LONGEST_KEY = 512 };

void redaction_path_free(struct redaction_path *path)
{
    free(path->spelling);
    free(path->kind);
    string_list_free(&path->keys);
}

/* A word in which "\." is a dot, or ["a word"]. Brackets that stand for a whole list are passed. */
static bool take_key(struct text *rest, struct buffer *key, struct error *error)
{
    bool is_double = text_skip(rest, "[\"");
    if (is_double || text_skip(rest, "['")) {
        buffer_append(key, text_cut(rest, is_double ? '"' : '\''));
        if (!text_skip(rest, "]"))
            return fail(error, "a bracket is not closed");
    } else {
        for (; rest->size && !strchr(".[", rest->data[0]); *rest = text_from(*rest, 1)) {
            if (rest->size > 1)
                text_skip(rest, "\\");
            buffer_put(key, rest->data[0]);
        }
    }
    while (text_skip(rest, "[]") || text_skip(rest, "[*]"))
        continue;
    text_skip(rest, ".");
    return key->size || fail(error, "a key is empty, or picks from a list; write a path such as "
                                    "Pod:spec.containers.args, which goes through every element");
}

bool redaction_path_has_key(const struct redaction_path *path, size_t depth, struct text key)
{
    assert(depth < path->keys.count);
    AUTO_FREE char *string = text_copy((struct text){key.data, MIN(key.size, LONGEST_KEY)});
    return fnmatch(path->keys.items[depth], string, FNM_NOESCAPE) == 0;
}

static bool removes(const struct redaction_path *path, const char *dotted)
{
    struct text rest = text_of(dotted);
    for (size_t depth = 0; depth < path->keys.count; depth++)
        if (!rest.size || !redaction_path_has_key(path, depth, text_cut(&rest, '.')))
            return false;
    return true;
}

bool redaction_path_check_removal(const struct redaction_path *path, struct error *error)
{
    static const char *const vital[] = {"kind",          "apiVersion",
                                        "metadata.name", "metadata.namespace",
                                        "metadata.uid",  "metadata.resourceVersion"};
    ARRAY_EACH (needed, vital)
        if (removes(path, *needed))
            return fail(error, "a tape needs %s; --anonymise hides names", *needed);
    return true;
}

bool redaction_path_parse(const char *spelling, struct redaction_path *path, struct error *error)
{
    struct text rest = text_of(spelling);
    bool has_kind = spelling[strcspn(spelling, ":.[")] == ':';
    *path = (struct redaction_path){.spelling = string_copy(spelling),
                                    .kind = text_copy(has_kind ? text_cut(&rest, ':') : NO_TEXT)};
    text_skip(&rest, "$");
    text_skip(&rest, ".");
    do {
        AUTO_BUFFER key = {0};
        if (!take_key(&rest, &key, error))
            return false;
        VECTOR_PUSH(&path->keys, buffer_take(&key));
    } while (rest.size);
    return true;
}

/* "pod" and "pods" will do for Pod, and "networkpolicies" for NetworkPolicy. */
bool redaction_path_is_for(const struct redaction_path *path, struct text kind)
{
    const char *word = path->kind;
    if (!*word)
        return true;
    size_t stem = kind.size - text_ends(kind, "y");
    if (!kind.size || strncasecmp(word, kind.data, stem) != 0)
        return false;
    TEXT_EACH (ending, text_of(stem < kind.size ? "y,ys,ies" : ",s,es"), ',')
        if (strlen(word + stem) == ending.size &&
            strncasecmp(word + stem, ending.data, ending.size) == 0)
            return true;
    return false;
}

static void copy_without(struct redaction_path *path, size_t depth, struct text value,
                         struct buffer *out)
{
    enum json_kind kind = json_kind(value);
    if (kind != JSON_OBJECT && kind != JSON_ARRAY) {
        buffer_append(out, value);
        return;
    }
    buffer_put(out, value.data[0]);
    for (struct json_cursor at = json_open(value, kind); json_next(&at);) {
        if (kind == JSON_ARRAY) {
            json_comma(out);
            copy_without(path, depth, at.value, out);
        } else if (!redaction_path_has_key(path, depth, at.key)) {
            json_key(out, at.key);
            buffer_append(out, at.value);
        } else if (depth + 1 < path->keys.count) {
            json_key(out, at.key);
            copy_without(path, depth + 1, at.value, out);
        } else {
            path->has_matched = true;
        }
    }
    buffer_put(out, value.data[value.size - 1]);
}

/* `string` is JSON, and may hold a copy of the object, as a last-applied annotation does. */
static void copy_annotation_without(struct redaction_path *path, struct text string,
                                    struct buffer *out)
{
    AUTO_BUFFER plain = {0};
    AUTO_BUFFER before = {0};
    AUTO_BUFFER after = {0};
    json_unquote(&plain, string);
    if (embedded_read_json(buffer_text(&plain), &before))
        copy_without(path, 0, buffer_text(&before), &after);
    if (text_equal(buffer_text(&before), buffer_text(&after)))
        buffer_append(out, string);
    else
        json_quote(out, buffer_text(&after));
}

void redaction_path_remove(struct redaction_path *path, struct buffer *object)
{
    if (!redaction_path_is_for(path, json_get_word(buffer_text(object), "kind")))
        return;
    AUTO_BUFFER before = *object;
    *object = (struct buffer){0};
    copy_without(path, 0, buffer_text(&before), object);

    struct text notes = json_get(buffer_text(object), "metadata.annotations");
    if (json_is_empty(notes))
        return;
    AUTO_BUFFER changed = {0};
    buffer_put(&changed, '{');
    JSON_MEMBERS (note, notes) {
        json_key(&changed, note.key);
        copy_annotation_without(path, note.value, &changed);
    }
    buffer_put(&changed, '}');
    json_edit(object, "metadata.annotations", buffer_text(&changed));
}
