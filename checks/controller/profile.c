#include "checks/controller/profile.h"

#include "checks/controller/fields.h"
#include "checks/routine.h"
#include "common/base/times.h"
#include "common/json/write.h"
#include "fakeapi/schema/catalog.h"

enum { DEEPEST_OWNER = 8 };

void snapshot_write(struct buffer *json, struct store *store, const struct map *given_times)
{
    json_write(json, "{'times':[");
    MAP_EACH (time, given_times) {
        json_comma(json);
        json_quote(json, time->key);
    }
    json_write(json, "],'items':[");
    STORE_EACH_COLLECTION (collection, store) {
        const char *name = collection_name(collection);
        STORE_EACH (cursor, collection) {
            if (!cursor.object || object_is_routine(cursor.object))
                continue;
            /* A definition's schema is long, and no fault changes it. */
            bool is_definition = strcmp(name, DEFINITIONS) == 0;
            json_comma(json);
            json_write(json, "{'collection':%s,'object':", name);
            json_replace(json, cursor.object->json,
                         is_definition ? "spec.versions" : "metadata.managedFields", NO_TEXT);
            buffer_put(json, '}');
        }
    }
    buffer_add(json, "]}");
}

struct entry {
    struct text collection, json, metadata;
    char *kind, *title;
};

static struct entry entry_of(struct text element)
{
    struct text json = json_get(element, "object");
    return (struct entry){json_get_word(element, "collection"), json, json_get(json, "metadata"),
                          NULL, NULL};
}

static struct text word_of(const struct entry *entry, const char *key)
{
    return json_get_word(entry->metadata, key);
}

/* NULL for a name that was generated. The caller frees it. */
static char *full_name_of(const struct entry *entry)
{
    struct text name = word_of(entry, "name"), family = word_of(entry, "generateName");
    enum { SUFFIX = 5, LONGEST_FAMILY = 58 };
    if (family.size && name.size == MIN(family.size, LONGEST_FAMILY) + SUFFIX)
        return NULL;
    return string_format("%.*s %.*s/%.*s", TEXT_ARG(entry->collection),
                         TEXT_ARG(word_of(entry, "namespace")), TEXT_ARG(name));
}

void snapshot_count_names(struct text snapshot, struct map *counts)
{
    JSON_ELEMENTS (element, json_get(snapshot, "items")) {
        struct entry entry = entry_of(element.value);
        AUTO_FREE char *name = full_name_of(&entry);
        if (!name)
            continue;
        *map_counter(counts, text_of(name)) += 1;
    }
}

struct maker {
    struct profile_options options;
    VECTOR(struct entry) entries;
    struct map by_uid;        /* to entries */
    struct map passing_names; /* a set */
    struct map given_times;   /* a set */
    const struct entry *entry;
    struct group *group; /* of that entry */
};

static bool has_lasting_name(const struct maker *maker, const struct entry *entry)
{
    AUTO_FREE char *name = full_name_of(entry);
    return name && map_get(maker->options.lasting, text_of(name));
}

/* Its controller, or else its first owner; NULL if that is not there. */
static struct entry *owner_of(const struct maker *maker, const struct entry *entry)
{
    struct text chosen = NO_TEXT;
    JSON_ELEMENTS (reference, json_get(entry->metadata, "ownerReferences"))
        if (!chosen.size || json_get_bool(reference.value, "controller"))
            chosen = reference.value;
    return map_get(&maker->by_uid, json_get_word(chosen, "uid"));
}

/* The caller frees it. */
static char *name_for_people(const struct entry *entry, struct text namespace, struct text name,
                             const char *rest)
{
    return string_format("%s %.*s%s%.*s%s", entry->kind, TEXT_ARG(namespace),
                         namespace.size ? "/" : "", TEXT_ARG(name), rest);
}

static const char *title_of(const struct maker *maker, struct entry *entry, int depth)
{
    if (entry->title)
        return entry->title;
    struct text namespace = word_of(entry, "namespace");
    if (has_lasting_name(maker, entry)) {
        entry->title = name_for_people(entry, namespace, word_of(entry, "name"), "");
        return entry->title;
    }
    struct entry *owner = depth < DEEPEST_OWNER ? owner_of(maker, entry) : NULL;
    AUTO_FREE char *rest =
        owner ? string_format("* of %s", title_of(maker, owner, depth + 1)) : string_copy("*");
    AUTO_FREE char *space = string_format("namespaces /%.*s", TEXT_ARG(namespace));
    if (namespace.size && !map_get(maker->options.lasting, text_of(space)))
    namespace = TEXT("*");
    /* A generateName is often the owner's name. */
    bool has_family = !owner || has_lasting_name(maker, owner);
    string_replace(&entry->title,
                   name_for_people(entry, namespace,
                                   has_family ? word_of(entry, "generateName") : NO_TEXT, rest));
    return entry->title;
}

/* With no path, whether the whole collection is. */
static bool is_ignored(const struct maker *maker, struct text collection, struct text path)
{
    VECTOR_EACH (each, maker->options.ignored) {
        struct text field = text_of(*each);
        if (!text_equal(text_cut(&field, ' '), collection))
            continue;
        AUTO_FREE char *described = fields_describe(path);
        struct text rest = text_of(described);
        if (!field.size ||
            (text_skip(&rest, field.data) && (!rest.size || strchr(".[", *rest.data))))
            return true;
    }
    return false;
}

static void add_value(void *context, struct text path, struct text value)
{
    const struct maker *maker = context;
    nanoseconds time;
    bool is_of_clock =
        time_parse(json_word(value), &time) && !map_get(&maker->given_times, json_word(value));
    /* Whether those have a time may depend on what prompted the last write. */
    bool is_note = text_contains(path, "annotations\t") || text_contains(path, "conditions\t");
    if ((is_of_clock && is_note) || is_ignored(maker, maker->entry->collection, path))
        return;
    struct map_entry *slot = map_slot(&maker->group->columns, path);
    if (!slot->value)
        slot->value = NEW(string_list);
    string_list *values = slot->value;
    const struct entry *named = map_get(&maker->by_uid, json_word(value));
    if (is_of_clock)
        VECTOR_PUSH(values, string_copy(SOME_TIME));
    else if (named)
        VECTOR_PUSH(values, string_format("the UID of %s", named->title));
    else if (map_get(&maker->passing_names, json_word(value)))
        VECTOR_PUSH(values, string_copy("a generated name"));
    else
        VECTOR_PUSH(values, text_copy(value));
}

static void add_entry(struct maker *maker, const struct entry *entry, struct profile *profile)
{
    AUTO_FREE char *key = string_format("%s %.*s", entry->title, TEXT_ARG(entry->collection));
    struct map_entry *slot = map_slot(&profile->groups, text_of(key));
    if (!slot->value)
        slot->value = NEW(struct group);
    struct group *group = slot->value;
    string_replace(&group->title, string_copy(entry->title));
    group->is_secret = text_is(entry->collection, "secrets");
    VECTOR_PUSH(&group->names,
                name_for_people(entry, word_of(entry, "namespace"), word_of(entry, "name"), ""));
    maker->entry = entry;
    maker->group = group;
    fields_visit(entry->json, add_value, maker);
}

struct profile profile_of(struct text snapshot, struct profile_options options)
{
    struct maker maker = {.options = options};
    struct profile profile = {0};
    JSON_ELEMENTS (time, json_get(snapshot, "times"))
        map_put(&maker.given_times, json_word(time.value), &maker);
    JSON_ELEMENTS (element, json_get(snapshot, "items"))
        VECTOR_PUSH(&maker.entries, entry_of(element.value));
    VECTOR_EACH (entry, &maker.entries) {
        entry->kind = string_lower(json_get_string(entry->json, "kind"));
        if (word_of(entry, "uid").size)
            map_put(&maker.by_uid, word_of(entry, "uid"), entry);
        if (!has_lasting_name(&maker, entry) && word_of(entry, "name").size)
            map_put(&maker.passing_names, word_of(entry, "name"), entry);
    }
    VECTOR_EACH (entry, &maker.entries) {
        title_of(&maker, entry, 0);
        if (has_lasting_name(&maker, entry))
            map_remove(&maker.passing_names, word_of(entry, "name"));
    }
    VECTOR_EACH (entry, &maker.entries)
        if (!is_ignored(&maker, entry->collection, NO_TEXT))
            add_entry(&maker, entry, &profile);
    MAP_EACH (group, &profile.groups)
        MAP_EACH (column, &((struct group *)group->value)->columns)
            string_list_sort(column->value);
    VECTOR_EACH (entry, &maker.entries) {
        free(entry->kind);
        free(entry->title);
    }
    free(maker.entries.items);
    map_clear(&maker.by_uid, NULL);
    map_clear(&maker.given_times, NULL);
    map_clear(&maker.passing_names, NULL);
    return profile;
}

static void free_column(void *values)
{
    string_list_free(values);
    free(values);
}

static void free_group(void *value)
{
    struct group *group = value;
    free(group->title);
    string_list_free(&group->names);
    map_clear(&group->columns, free_column);
    free(group);
}

void profile_free(struct profile *profile)
{
    map_clear(&profile->groups, free_group);
}
