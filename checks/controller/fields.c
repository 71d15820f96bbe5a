#include "checks/controller/fields.h"

#include "common/json/scan.h"

#define BOOKKEEPING                                                                                \
    "name,namespace,generateName,uid,resourceVersion,generation,managedFields,selfLink,"           \
    "deletionGracePeriodSeconds,creationTimestamp"

struct walk {
    field_visitor *visit;
    void *context;
    struct buffer path;
    struct text generation;
};

static void walk_value(struct walk *walk, struct text key, struct text value);

/* `parent` is the key that the mapping stands under. */
static bool is_left_out(const struct walk *walk, struct text parent, struct text key)
{
    if (!walk->path.size)
        return text_in_list(key, "kind,apiVersion");
    if (text_is(buffer_text(&walk->path), "metadata"))
        return text_in_list(key, BOOKKEEPING);
    if (text_is(key, "resourceVersion"))
        return true;
    return text_is(parent, "conditions") && text_in_list(key, "type,message");
}

static void walk_below(struct walk *walk, struct text key, struct text value, const char *format,
                       struct text part)
{
    size_t size = walk->path.size;
    if (size)
        buffer_put(&walk->path, FIELD_SEPARATOR);
    buffer_printf(&walk->path, *format ? "[%.*s]" : "%.*s", TEXT_ARG(part));
    walk_value(walk, key, value);
    buffer_truncate(&walk->path, size);
}

static void walk_leaf(struct walk *walk, struct text key, struct text value)
{
    if (text_is(key, "observedGeneration"))
        value = text_equal(value, walk->generation) ? TEXT("\"current\"") : TEXT("\"behind\"");
    else if (text_is(key, "deletionTimestamp"))
        value = TEXT("\"set\"");
    walk->visit(walk->context, buffer_text(&walk->path), value);
}

static void walk_value(struct walk *walk, struct text key, struct text value)
{
    enum json_kind kind = json_kind(value);
    bool is_in_spec = text_starts(buffer_text(&walk->path), "spec\t");
    if (kind == JSON_OBJECT && !(is_in_spec && json_is_empty(value))) {
        JSON_MEMBERS (member, value)
            if (!is_left_out(walk, key, member.key))
                walk_below(walk, member.key, member.value, "", member.key);
    } else if (kind == JSON_ARRAY) {
        const char *known_by = text_is(key, "conditions") ? "type" : is_in_spec ? "name" : NULL;
        JSON_ELEMENTS (element, value)
            walk_below(walk, key, element.value, "[]",
                       known_by ? json_get_word(element.value, known_by) : NO_TEXT);
    } else if (kind != JSON_NULL) {
        walk_leaf(walk, key, value);
    }
}

void fields_visit(struct text object, field_visitor *visit, void *context)
{
    struct walk walk = {visit, context, .generation = json_get(object, "metadata.generation")};
    walk_value(&walk, NO_TEXT, object);
    buffer_free(&walk.path);
}

char *fields_describe(struct text path)
{
    struct buffer words = {0};
    TEXT_EACH (part, path, FIELD_SEPARATOR) {
        if (!text_starts(part, "["))
            buffer_separate(&words, ".");
        buffer_append(&words, part);
    }
    return buffer_take(&words);
}
