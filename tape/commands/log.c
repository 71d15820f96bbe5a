/* A tape for a person to read: one line an event, and on request the fields that it changed. */
#include "common/json/write.h"
#include "common/kube/names.h"
#include "common/os/terminal.h"
#include "tape/commands/selection.h"

#include <stdio.h>

/* They change with every write. */
#define UNINTERESTING "metadata.resourceVersion,metadata.managedFields"

static void compare(struct buffer *path, struct text before, struct text after);

static void compare_member(struct buffer *path, struct text key, struct text before,
                           struct text after)
{
    size_t size = path->size;
    if (text_contains(key, ".") || text_contains(key, "/"))
        buffer_printf(path, "[\"%.*s\"]", TEXT_ARG(key));
    else
        buffer_printf(path, "%s%.*s", size ? "." : "", TEXT_ARG(key));
    if (!text_in_list(buffer_text(path), UNINTERESTING))
        compare(path, before, after);
    buffer_truncate(path, size);
}

struct part {
    struct text name, value;
};

/* The members of an object, or the elements of an array, by what names them. */
struct parts {
    VECTOR(struct part) all;
    struct map by_name; /* to the first of those that has it */
};

static void parts_free(struct parts *parts)
{
    free(parts->all.items);
    map_clear(&parts->by_name, NULL);
}

/* `key` names the elements of an array, and is NULL for an object. Returns whether each part has a
 * name of its own. */
static bool parts_read(struct parts *parts, struct text value, const char *key)
{
    for (struct json_cursor at = json_open(value, json_kind(value)); json_next(&at);)
        VECTOR_PUSH(&parts->all,
                    (struct part){key ? json_get_word(at.value, key) : at.key, at.value});
    VECTOR_EACH (part, &parts->all)
        if (!map_get(&parts->by_name, part->name))
            map_put(&parts->by_name, part->name, part);
    return parts->by_name.count == parts->all.count && !map_get(&parts->by_name, TEXT(""));
}

static void compare_element(struct buffer *path, struct text name, struct text before,
                            struct text after)
{
    size_t size = path->size;
    buffer_printf(path, "[%.*s]", TEXT_ARG(name));
    compare(path, before, after);
    buffer_truncate(path, size);
}

/* Returns false, and does nothing, if `key` does not name the elements. */
static bool compare_parts(struct buffer *path, struct text before, struct text after,
                          const char *key)
{
    SCOPED(parts_free) struct parts old = {0}, new = {0};
    bool are_named = parts_read(&old, before, key);
    are_named &= parts_read(&new, after, key);
    if (key && !are_named)
        return false;
    void (*compare_part)(struct buffer *, struct text, struct text, struct text) =
        key ? compare_element : compare_member;
    VECTOR_EACH (part, &old.all) {
        const struct part *partner = map_get(&new.by_name, part->name);
        compare_part(path, part->name, part->value, partner ? partner->value : NO_TEXT);
    }
    VECTOR_EACH (part, &new.all)
        if (!map_get(&old.by_name, part->name))
            compare_part(path, part->name, NO_TEXT, part->value);
    return true;
}

/* Containers and conditions are matched by what names them, so a new one shifts no others. */
static bool compare_arrays(struct buffer *path, struct text before, struct text after)
{
    static const char *const keys[] = {"name", "type", "key", "ip"};
    ARRAY_EACH (key, keys)
        if (compare_parts(path, before, after, *key))
            return true;
    if (!text_starts(before, "[{") || !text_starts(after, "[{"))
        return false;
    struct json_cursor old = json_open(before, JSON_ARRAY), new = json_open(after, JSON_ARRAY);
    for (size_t index = 0, size = path->size;; index++) {
        bool had = json_next(&old), has = json_next(&new);
        if (!had && !has)
            return true;
        buffer_printf(path, "[%zu]", index);
        compare(path, had ? old.value : NO_TEXT, has ? new.value : NO_TEXT);
        buffer_truncate(path, size);
    }
}

static void compare(struct buffer *path, struct text before, struct text after)
{
    enum json_kind kind = json_kind(before) == json_kind(after) ? json_kind(after) : JSON_ABSENT;
    if (text_equal(before, after) || (kind == JSON_ARRAY && compare_arrays(path, before, after)))
        return;
    if (kind == JSON_OBJECT)
        compare_parts(path, before, after, NULL);
    else if (!before.size)
        terminal_print("    + %s: %.*s", path->data, TEXT_ARG(after));
    else if (!after.size)
        terminal_print("    - %s: %.*s", path->data, TEXT_ARG(before));
    else
        terminal_print("    ~ %s: %.*s -> %.*s", path->data, TEXT_ARG(before), TEXT_ARG(after));
}

static void print_changes(struct map *latest, const struct record *event)
{
    AUTO_FREE char *name = name_key_of(event->json);
    AUTO_FREE char *key = string_format("%u %s", event->stream, name);
    AUTO_FREE char *before = event->type == RECORD_DELETED
                                 ? map_remove(latest, text_of(key))
                                 : map_put(latest, text_of(key), text_copy(event->json));
    AUTO_BUFFER path = {0};
    /* After a gap, a deletion has only the object's name. */
    if (before &&
        json_get(event->json, "metadata.resourceVersion").size + (event->type != RECORD_DELETED))
        compare(&path, text_of(before), event->json);
}

/* The few words that tell most about an object, whatever its kind. */
static void write_gist(struct buffer *out, struct text object)
{
    static const struct {
        const char *path, *before;
    } fields[] = {{"status.phase", ""},
                  {"spec.nodeName", "on "},
                  {"spec.holderIdentity", "held by "},
                  {"reason", ""},
                  {"message", ""}};
    const char *space = "  ";
    ARRAY_EACH (field, fields) {
        struct text word = json_get_word(object, field->path);
        if (word.size) {
            buffer_printf(out, "%s%s%.*s", space, field->before, TEXT_ARG(word));
            space = " ";
        }
    }
    if (json_get_word(object, "metadata.deletionTimestamp").size)
        buffer_printf(out, "%s(terminating)", space);
}

static void print_item(const struct selection *selection, const struct selection_item *item,
                       const char *word, const char *rest)
{
    AUTO_FREE char *resource = item->stream ? discovered_name(stream_resource(item->stream))
                                            : json_get_string(item->record.json, "resource");
    terminal_print("%s %10.3fs  %-9s %s%s", time_format(item->record.time, 3).text,
                   time_seconds(item->record.time - selection->timeline.start), word, resource,
                   rest);
}

static void print_event(const struct selection *selection, const struct selection_item *item)
{
    AUTO_FREE char *name = name_key_of(item->record.json);
    AUTO_BUFFER rest = {0};
    buffer_printf(&rest, " %s", name);
    write_gist(&rest, item->record.json);
    print_item(selection, item, item->is_start ? "EXISTS" : record_type_name(item->record.type),
               rest.data);
}

static void print_annotation(const struct selection *selection, const struct selection_item *item)
{
    struct text json = item->record.json, kind = json_get_word(json, "note");
    AUTO_FREE char *words = json_get_string(json, item->stream ? "reason" : "message");
    if (item->record.type == RECORD_GAP) {
        AUTO_FREE char *rest = string_format("  events since %s may be missing: %s",
                                             time_format(gap_start(&item->record), 3).text, words);
        print_item(selection, item, "GAP", rest);
    } else if (text_in_list(kind, "problem,recovered")) {
        AUTO_FREE char *rest = string_format("%s%s", *words ? "  " : "", words);
        print_item(selection, item, *words ? "PROBLEM" : "RECOVERED", rest);
    }
}

bool tape_print_log(const char *path, struct tape_choice choice, bool shows_changes,
                    struct error *error)
{
    SCOPED(selection_close) struct selection selection = {0};
    if (!selection_open(&selection, path, choice, selection_activity(), error))
        return false;
    struct map latest = {0};
    struct selection_item item;
    enum tape_status status = TAPE_END;
    while (!ferror(stdout) && (status = selection_next(&selection, &item, error)) == TAPE_RECORD) {
        struct text object = item.record.json;
        if (!record_is_event(&item.record)) {
            print_annotation(&selection, &item);
            continue;
        }
        /* A replay needs what is in no namespace, but a reader who names one does not. */
        if (choice.filter.namespaces && !json_get_word(object, "metadata.namespace").size)
            continue;
        if (!item.is_start || choice.name)
            print_event(&selection, &item);
        if (shows_changes)
            print_changes(&latest, &item.record);
    }
    map_clear(&latest, free);
    return status != TAPE_ERROR;
}
