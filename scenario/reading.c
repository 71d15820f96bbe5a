#include "scenario/reading.h"

#include <ctype.h>

bool reading_blame(const struct reading *reading, const struct yaml *node)
{
    if (reading->blamed_line)
        *reading->blamed_line = node->line;
    return fail_within(reading->error, "%s:%d", reading->path, node->line);
}

static bool fail_shape(const struct reading *reading, const struct yaml *node, const char *shape)
{
    return node->key ? reading_fail(reading, node, "\"%s\" must be %s", node->key, shape)
                     : reading_fail(reading, node, "this must be %s", shape);
}

static bool fail_key(const struct reading *reading, const struct yaml *member, const char *known)
{
    if (member->kind == YAML_SCALAR && member->is_plain && !member->scalar.size)
        return reading_fail(
            reading, member,
            "unknown key \"%s\"; between braces, put text that has a comma in quotes", member->key);
    error_unknown(reading->error, "key", text_of(member->key), known);
    return reading_blame(reading, member);
}

bool reading_mapping(const struct reading *reading, const struct yaml *node, const char *keys)
{
    if (node->kind != YAML_MAPPING)
        return fail_shape(reading, node, "a mapping");
    YAML_EACH (member, node)
        if (!text_in_list(text_of(member->key), keys))
            return fail_key(reading, member, keys);
    return true;
}

static void list_resource_words(const struct catalog *catalog, struct buffer *out)
{
    catalog_list_plurals(catalog, out);
    MAP_EACH (entry, &catalog->resources) {
        const struct resource *resource = entry->value;
        for (const char *letter = resource->kind; *letter && !*resource->subresource; letter++)
            buffer_put(out, (char)tolower((unsigned char)*letter));
        buffer_separate(out, *resource->subresource ? "" : ",");
    }
}

bool reading_mapping_with_resource(const struct reading *reading, const struct yaml *node,
                                   const char *keys, const struct yaml **found)
{
    *found = NULL;
    if (node->kind != YAML_MAPPING)
        return fail_shape(reading, node, "a mapping");
    YAML_EACH (member, node) {
        if (text_in_list(text_of(member->key), keys))
            continue;
        if (*found || !catalog_find_word(fakeapi_catalog(reading->api), text_of(member->key))) {
            AUTO_BUFFER known = {0};
            buffer_printf(&known, "%s%s", keys, *keys ? "," : "");
            if (!*found)
                list_resource_words(fakeapi_catalog(reading->api), &known);
            return fail_key(reading, member, known.data);
        }
        *found = member;
    }
    return true;
}

bool reading_list(const struct reading *reading, const struct yaml *node)
{
    return node->kind == YAML_SEQUENCE || fail_shape(reading, node, "a list");
}

bool reading_string(const struct reading *reading, const struct yaml *node, const char **value)
{
    if (node && (node->kind != YAML_SCALAR || !node->scalar.size))
        return fail_shape(reading, node, "a word or a line of text");
    if (node)
        *value = node->scalar.data;
    return true;
}

bool reading_choice(const struct reading *reading, const struct yaml *node, const char *choices,
                    const char **value)
{
    if (!reading_string(reading, node, value))
        return false;
    if (!node || text_in_list(text_of(*value), choices))
        return true;
    error_unknown(reading->error, "value", text_of(*value), choices);
    return reading_blame(reading, node);
}

bool reading_bool(const struct reading *reading, const struct yaml *node, bool *value)
{
    const char *word = NULL;
    return !node || yaml_truth(buffer_text(&node->scalar), value) ||
           reading_choice(reading, node, "true,false", &word);
}

static bool read_from(int least, const struct reading *reading, const struct yaml *node,
                      int64_t *value)
{
    enum { MOST = 100000 };
    AUTO_FREE char *shape = string_format("a whole number from %d to %d", least, MOST);
    return !node ||
           (text_to_integer(buffer_text(&node->scalar), value) && *value >= least &&
            *value <= MOST) ||
           fail_shape(reading, node, shape);
}

bool reading_count(const struct reading *reading, const struct yaml *node, int64_t *value)
{
    return read_from(1, reading, node, value);
}

bool reading_number(const struct reading *reading, const struct yaml *node, int64_t *value)
{
    return read_from(0, reading, node, value);
}

bool reading_duration(const struct reading *reading, const struct yaml *node, nanoseconds *value)
{
    return !node || duration_parse(buffer_text(&node->scalar), value, reading->error) ||
           reading_blame(reading, node);
}
