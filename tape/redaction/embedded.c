/* Documents that lie inside a string: a last-applied annotation, Helm values, a quoted patch. */
#include "common/json/yaml.h"
#include "tape/redaction/names.h"
#include "tape/redaction/parts.h"
#include "tape/redaction/spans.h"

bool embedded_is_named_by(struct text annotation)
{
    return text_contains(annotation, "applied") || text_contains(annotation, "original");
}

bool embedded_read_json(struct text text, struct buffer *out)
{
    struct error ignored;
    text = text_trim(text);
    if ((!text_starts(text, "{") && !text_starts(text, "[")) || !json_validate(&text, &ignored))
        return false;
    json_compact(out, text);
    return true;
}

/* With anchors, a few lines may expand to megabytes. */
static bool may_have_anchor(struct text text)
{
    for (size_t i = 0; i + 1 < text.size; i++) {
        unsigned char before = i ? (unsigned char)text.data[i - 1] : ' ';
        unsigned char next = (unsigned char)text.data[i + 1];
        if (text.data[i] == '&' && !isalnum(before) && before != '>' && before != '&' &&
            (isalnum(next) || next == '_' || next == '-'))
            return true;
    }
    return false;
}

static bool add_document(void *array, struct text json, struct error *error)
{
    if (json_kind(json) == JSON_NULL)
        return true;
    if (json_kind(json) != JSON_OBJECT && json_kind(json) != JSON_ARRAY)
        return fail(error, "it is plain text");
    json_comma(array);
    buffer_append(array, json);
    return true;
}

bool embedded_read_yaml(struct text text, struct buffer *out)
{
    struct error ignored;
    buffer_put(out, '[');
    if (may_have_anchor(text) || !yaml_each_document("", text, add_document, out, &ignored))
        return false;
    buffer_put(out, ']');
    return true;
}

/* The key that ends `before`, if the colon between it and `after` is one of YAML, of JSON, or of a
 * structure as Go prints it, and not one of a sentence. */
static struct text key_at_colon(struct text before, struct text after)
{
    struct text named = trim_end(before, "\"'\\ ");
    struct text lead = named;
    while (lead.size && is_word_byte(lead.data[lead.size - 1]))
        lead.size--;
    struct text key = skip_any(text_from(named, lead.size), "-");
    if (text_starts(after, "[") || text_starts(after, " []"))
        return key;
    if (named.size == before.size && after.size && !isspace((unsigned char)after.data[0]) &&
        after.data[0] != '\\')
        return NO_TEXT;
    lead = trim_end(lead, "\"'\\ \t-");
    bool starts_entry = !lead.size || text_ends(lead, "\n") || text_ends(lead, "\\n") ||
                        text_ends(lead, "{") || text_ends(lead, ",");
    return starts_entry ? key : NO_TEXT;
}

static bool names_kind(struct text value, const char *kind)
{
    return text_starts(skip_any(value, " \\\"'"), kind);
}

/* Whether what follows a colon is a mapping, or may be one on the lines below. */
static bool opens_mapping(struct text after)
{
    struct text value = skip_any(head(after, WINDOW), BLANKS);
    return starts_with_any(value, "\r\n#&{") || text_starts(value, "[{");
}

bool embedded_has_nested_credential(struct text text)
{
    for (const char *colon = text.data;
         (colon = memchr(colon, ':', (size_t)(text.data + text.size - colon))); colon++) {
        struct text before = {text.data, (size_t)(colon - text.data)};
        struct text after = text_from(text, before.size + 1);
        struct name_sense sense = name_read(key_at_colon(before, after));
        if (sense.suspicion == SUSPICION_NONE && !sense.is_pair_name)
            continue;
        if (sense.suspicion != SUSPICION_NONE && opens_mapping(after))
            return true;
        struct text given = first_word(skip_any(head(after, WINDOW), BLANKS QUOTES));
        if (sense.is_pair_name && name_read(given).mentions_credential)
            return true;
    }
    return false;
}

bool embedded_has_manifest(struct text text, bool or_values)
{
    for (const char *colon = text.data;
         (colon = memchr(colon, ':', (size_t)(text.data + text.size - colon))); colon++) {
        struct text before = {text.data, (size_t)(colon - text.data)};
        struct text after = text_from(text, before.size + 1);
        struct text key = key_at_colon(before, after);
        if (text_is(key, "stringData") || (text_is(key, "kind") && names_kind(after, "Secret")))
            return true;
        if (!or_values || !key.size)
            continue;
        enum topic topic = name_read(key).topic;
        if (topic == TOPIC_ENVIRONMENT || topic == TOPIC_COMMAND || topic == TOPIC_SCRIPT ||
            (topic == TOPIC_CONFIGMAP && opens_mapping(after)) ||
            (text_is(key, "kind") && names_kind(after, "ConfigMap")) ||
            text_is(key, "op")) /* of a JSON patch */
            return true;
    }
    return false;
}
