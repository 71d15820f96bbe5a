#include "common/json/path.h"

static struct text unquoted(struct text word)
{
    word = text_trim(word);
    bool is_quoted = word.size >= 2 && (word.data[0] == '"' || word.data[0] == '\'');
    return is_quoted ? (struct text){word.data + 1, word.size - 2} : word;
}

/* `test` is @PATH, @PATH==VALUE or @PATH!=VALUE. */
static bool passes(struct text element, struct text test)
{
    struct text path = text_trim(text_cut(&test, '='));
    bool is_negated = text_ends(path, "!");
    path.size -= is_negated;
    text_skip(&path, "@");
    text_skip(&test, "=");
    SCOPED(json_values_free) json_values found = {0};
    json_select(element, text_trim(path), &found);
    if (!found.count || !test.data)
        return found.count;
    return text_equal(unquoted(found.items[0]), unquoted(test)) != is_negated;
}

static void select_each(struct text value, struct text test, struct text rest, json_values *found)
{
    for (struct json_cursor child =
             json_open(value, json_kind(value) == JSON_OBJECT ? JSON_OBJECT : JSON_ARRAY);
         json_next(&child);)
        if (!test.size || passes(child.value, test))
            json_select(child.value, rest, found);
}

static struct text element_at(struct text array, int64_t index)
{
    if (index < 0)
        JSON_ELEMENTS (element, array)
            index++;
    JSON_ELEMENTS (element, array)
        if (!index--)
            return element.value;
    return NO_TEXT;
}

static void select_bracket(struct text value, struct text rest, json_values *found)
{
    int64_t index;
    if (text_skip(&rest, "?(")) {
        struct text test = text_cut(&rest, ')');
        if (text_skip(&rest, "]"))
            select_each(value, test, rest, found);
        return;
    }
    struct text inside = text_cut(&rest, ']');
    if (text_is(inside, "*"))
        select_each(value, NO_TEXT, rest, found);
    else if (text_to_integer(inside, &index))
        json_select(element_at(value, index), rest, found);
    else
        json_select(json_member(value, unquoted(inside)), rest, found);
}

void json_select(struct text value, struct text path, json_values *found)
{
    if (json_kind(value) <= JSON_NULL)
        return;
    if (!path.size || text_is(path, ".")) {
        VECTOR_PUSH(found, value);
    } else if (text_skip(&path, "[")) {
        select_bracket(value, path, found);
    } else if (text_skip(&path, ".*")) {
        select_each(value, NO_TEXT, path, found);
    } else if (text_skip(&path, ".")) {
        AUTO_BUFFER key = {0};
        for (; path.size && *path.data != '.' && *path.data != '['; path = text_from(path, 1)) {
            if (*path.data == '\\' && path.size > 1)
                path = text_from(path, 1);
            buffer_put(&key, *path.data);
        }
        json_select(json_member(value, buffer_text(&key)), path, found);
    }
}
