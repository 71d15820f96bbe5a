/* Finds the annotations in which tools have copied a Secret's values. */
#include "common/base/encoding.h"
#include "common/base/map.h"
#include "tape/redaction/parts.h"

/* A shorter value, such as "default", turns up in annotations by chance. Of a longer one only the
 * start is compared, which keeps the cost linear. */
enum { SHORTEST_TELLING = 8, LONGEST_COMPARED = 40 };

/* Each set has the starts of the values: SHORTEST_TELLING and up to LONGEST_COMPARED bytes. */
struct value_starts {
    struct map shortest, longest;
};

static void add_value(struct value_starts *starts, struct text value)
{
    if (value.size < SHORTEST_TELLING)
        return;
    map_slot(&starts->shortest, (struct text){value.data, SHORTEST_TELLING})->value = starts;
    map_slot(&starts->longest, (struct text){value.data, MIN(value.size, LONGEST_COMPARED)})
        ->value = starts;
}

static void add_values(struct value_starts *starts, struct text data)
{
    JSON_MEMBERS (item, data) {
        AUTO_BUFFER spelled = {0};
        AUTO_BUFFER decoded = {0};
        json_unquote(&spelled, item.value);
        base64_decode(&decoded, buffer_text(&spelled));
        add_value(starts, text_trim(buffer_text(&spelled)));
        add_value(starts, text_trim(buffer_text(&decoded)));
    }
}

static bool holds_value(const struct value_starts *starts, struct text text)
{
    for (; starts->shortest.count && text.size >= SHORTEST_TELLING; text = text_from(text, 1)) {
        if (!map_get(&starts->shortest, (struct text){text.data, SHORTEST_TELLING}))
            continue;
        for (size_t size = SHORTEST_TELLING; size <= MIN(text.size, LONGEST_COMPARED); size++)
            if (map_get(&starts->longest, (struct text){text.data, size}))
                return true;
    }
    return false;
}

static bool is_copy(const struct value_starts *starts, struct text key, struct text string)
{
    AUTO_BUFFER unquoted = {0};
    json_unquote(&unquoted, string);
    struct text note = buffer_text(&unquoted);
    return embedded_is_named_by(key) || text_contains(key, "token-secret.value") ||
           text_contains(note, "\"data\"") || text_contains(note, "\"stringData\"") ||
           holds_value(starts, note);
}

bool secret_blank_copies(struct text secret, struct buffer *out)
{
    struct text annotations = json_get(secret, "metadata.annotations");
    if (json_is_empty(annotations))
        return false;
    struct value_starts starts = {0};
    add_values(&starts, json_get(secret, "data"));
    add_values(&starts, json_get(secret, "stringData"));
    struct rewrite rewrite = {.source = secret, .out = out};
    JSON_MEMBERS (note, annotations)
        if (json_word(note.value).size && is_copy(&starts, note.key, note.value))
            buffer_add(rewrite_replace(&rewrite, note.value), "\"\"");
    map_clear(&starts.shortest, NULL);
    map_clear(&starts.longest, NULL);
    return rewrite_finish(&rewrite);
}
