/* Walks an object: blanks Secrets, masks values, and has every other string searched. */
#include "common/base/encoding.h"
#include "tape/redaction/places.h"
#include "tape/redaction/search.h"

#include <ctype.h>

enum {
    DEEPEST_COPY = 6,       /* a string within more strings than this is masked unread */
    SHORTEST_MANIFEST = 40, /* and of anything packed */
    SHORTEST_ENCODED = 16,
    SHORTEST_PIN = 4,
    MOST_PASSES = 3,
};

struct walk {
    struct scrub_rules *rules;
    struct rewrite rewrite;
    bool may_have_secret; /* if not, no object needs to be asked for its kind */
};

static bool is_masked(struct scrub_rules *rules, struct place *place)
{
    return rules->masks_values && place->treatment == TREATMENT_MASK &&
           !place_is_kept(place, &rules->kept);
}

/* Strings. Each function appends the changed text and returns true, or appends nothing. */

static void visit(struct walk *walk, struct place *place, struct search *search);

static bool scrub_place(struct scrub_rules *rules, struct place *place, struct buffer *out)
{
    struct walk walk = {rules,
                        {.source = place->value, .out = out},
                        text_contains(place->value, "\"kind\":\"Secret")};
    visit(&walk, place, &(struct search){0});
    return rewrite_finish(&walk.rewrite);
}

static bool scrub_copy(struct scrub_rules *rules, struct place *string, struct text json,
                       struct buffer *out)
{
    struct place copy = place_of_copy(string, json);
    return scrub_place(rules, &copy, out);
}

static bool mask_whole(struct scrub_rules *rules, struct text text, struct buffer *out)
{
    if (is_mask(text))
        return false;
    mask_text(rules->masker, text, out);
    return true;
}

/* The documents of YAML that must change are written as JSON, which is YAML too. */
static bool scrub_manifests(struct scrub_rules *rules, struct place *string, struct text text,
                            struct search *search, struct buffer *out)
{
    AUTO_BUFFER documents = {0};
    if (!embedded_read_yaml(text, &documents))
        return mask_whole(rules, text, out);
    AUTO_BUFFER result = {0};
    bool has_changed = false;

    JSON_ELEMENTS (document, buffer_text(&documents)) {

        buffer_separate(&result, "\n---\n");
        if (scrub_copy(rules, string, document.value, &result))
            has_changed = true;
        else
            buffer_append(&result, document.value);
    }
    if (!has_changed)
        return search_text(search, text, out); /* for its comments */
    buffer_append(out, buffer_text(&result));
    return true;
}

static bool scrub_text(struct scrub_rules *rules, struct place *string, struct text text,
                       struct search *search, struct buffer *out);

/* Whether it has only letters, digits and `others`. */
static bool consists_of(struct text text, const char *others)
{
    for (size_t i = 0; i < text.size; i++)
        if (!isalnum((unsigned char)text.data[i]) &&
            !(text.data[i] && strchr(others, text.data[i])))
            return false;
    return true;
}

static bool is_printable(struct text text)
{
    for (size_t i = 0; i < text.size; i++)
        if (!isprint((unsigned char)text.data[i]) && !isspace((unsigned char)text.data[i]))
            return false;
    return true;
}

/* Whether it is base64 of what is packed, or of text that would not be left as it is. */
static bool encodes_secret(struct scrub_rules *rules, struct place *string, struct text text)
{
    if (text.size < SHORTEST_ENCODED ||
        !consists_of((struct text){text.data, SHORTEST_ENCODED}, "+/"))
        return false;
    if (text_starts(text, "H4sI")) /* gzip */
        return text.size > SHORTEST_MANIFEST && string->treatment != TREATMENT_MASK;
    AUTO_BUFFER start = {0};
    base64_decode(&start, (struct text){text.data, SHORTEST_ENCODED});
    AUTO_BUFFER decoded = {0};
    if (!is_printable(buffer_text(&start)) || !base64_decode(&decoded, text))
        return false;
    struct place within = *string;
    within.copy_depth++;
    within.suspicion = SUSPICION_NONE;
    AUTO_BUFFER ignored = {0};
    return scrub_text(rules, &within, buffer_text(&decoded), &(struct search){0}, &ignored);
}

/* Such as "system:token:reader", and a selector such as "app=web,token=a". */
static bool is_plain_name(enum topic topic, struct text text)
{
    return (topic == TOPIC_IDENTIFIER && consists_of(text, "-_./:@")) ||
           (topic == TOPIC_LABELS && consists_of(text, "-_./=,!() "));
}

static bool scrub_text(struct scrub_rules *rules, struct place *string, struct text text,
                       struct search *search, struct buffer *out)
{
    if (!text.size)
        return false;
    if (string->copy_depth > DEEPEST_COPY)
        return mask_whole(rules, text, out);
    if (string->suspicion != SUSPICION_CERTAIN) {
        if (is_plain_name(string->topic, text))
            return false;
        AUTO_BUFFER json = {0};
        if (embedded_read_json(text, &json))
            return scrub_copy(rules, string, buffer_text(&json), out);
    }
    bool is_packed_copy = place_is_annotation(string) && text.size > SHORTEST_MANIFEST &&
                          embedded_is_named_by(string->key);
    if (is_packed_copy || is_credential(string->suspicion, text) ||
        encodes_secret(rules, string, text))
        return mask_whole(rules, text, out);
    search->masker = rules->masker;
    search->masks_commands = rules->masks_values && string->treatment == TREATMENT_SEARCH;
    if (embedded_has_manifest(text, rules->masks_values) &&
        (embedded_has_manifest(text, false) || !place_is_kept(string, &rules->kept)))
        return scrub_manifests(rules, string, text, search, out);
    return search_text(search, text, out);
}

/* A mask may change how the text around it reads. So that masking twice changes nothing, this goes
 * on until the text stays as it is. */
static bool scrub_until_stable(struct scrub_rules *rules, struct place *string, struct text text,
                               struct search *search, struct buffer *out)
{
    const struct search start = *search;
    AUTO_BUFFER latest = {0};
    if (!scrub_text(rules, string, text, search, &latest))
        return false;
    for (int pass = 1; pass < MOST_PASSES; pass++) {
        struct search again = start;
        struct buffer next = {0};
        if (!scrub_text(rules, string, buffer_text(&latest), &again, &next)) {
            buffer_append(out, buffer_text(&latest));
            return true;
        }
        buffer_free(&latest);
        latest = next;
    }
    return mask_whole(rules, text, out);
}

/* The size of the "NAME=" with which an element of an environment starts; or 0. */
static size_t variable_name_size(const struct place *string, struct text text)
{
    if (string->topic != TOPIC_ENVIRONMENT || !place_is_element(string))
        return 0;
    size_t size = 0;
    while (size < text.size && (isalnum((unsigned char)text.data[size]) || text.data[size] == '_' ||
                                text.data[size] == '.'))
        size++;
    /* Base64 ends in "=" too. */
    struct text rest = text_from(text, size);
    return text_starts(rest, "=") && !text_in_list(rest, "=,==") ? size + 1 : 0;
}

static bool scrub_string(struct scrub_rules *rules, struct place *string, struct text text,
                         struct search *search, struct buffer *out)
{
    struct text name = {text.data, variable_name_size(string, text)};
    struct text value = text_from(text, name.size);
    if (!is_masked(rules, string) && !is_credential(variable_suspicion(name), value))
        return scrub_until_stable(rules, string, text, search, out);
    if (is_mask(value))
        return false;
    buffer_append(out, name);
    return mask_whole(rules, value, out);
}

/* The walk */

/* What a JSON string spells. `room` is used only if it has escapes. */
static struct text unquoted(struct text string, struct buffer *room)
{
    if (!memchr(string.data, '\\', string.size))
        return json_word(string);
    json_unquote(room, string);
    return buffer_text(room);
}

/* Most strings are one short word under a harmless name. In a list it might be a flag's value. */
static bool is_innocent(const struct place *string)
{
    struct text word = json_word(string->value);
    if (string->treatment != TREATMENT_SEARCH || string->suspicion != SUSPICION_NONE ||
        !string->key.data || word.size >= SHORTEST_ENCODED)
        return false;
    return consists_of(word, "-_./");
}

static void visit_string(struct walk *walk, struct place *string, struct search *search)
{
    if (!json_word(string->value).size || is_innocent(string))
        return;
    AUTO_BUFFER room = {0};
    AUTO_BUFFER changed = {0};
    if (string->treatment == TREATMENT_BLANK ||
        scrub_string(walk->rules, string, unquoted(string->value, &room), search, &changed))
        json_quote(rewrite_replace(&walk->rewrite, string->value), buffer_text(&changed));
}

/* It stays a number, so that a client can still decode the object. */
static void visit_number(struct walk *walk, struct place *number)
{
    if (number->treatment == TREATMENT_BLANK) {
        if (!text_is(number->value, "0"))
            buffer_put(rewrite_replace(&walk->rewrite, number->value), '0');
        return;
    }
    /* Not "maxTokens", nor the "defaultMode" of a secret. */
    bool is_pin = number->suspicion == SUSPICION_CERTAIN && number->value.size >= SHORTEST_PIN &&
                  (number->topic >= TOPIC_PASSWORD || number->treatment == TREATMENT_MASK ||
                   text_is(number->key, "value")) &&
                  !text_ends(number->key, "okens");
    if ((is_pin || is_masked(walk->rules, number)) && !is_masked_number(number->value))
        mask_number(walk->rules->masker, number->value,
                    rewrite_replace(&walk->rewrite, number->value));
}

static struct text with_quotes(struct text key)
{
    return (struct text){key.data - 1, key.size + 2};
}

/* Whether managedFields know each element by a name, a type or a port, as nearly all do. They are
 * half of a pod, and are then spared the walk. */
static bool names_elements_plainly(struct text set)
{
    struct text rest = set;
    for (text_cut(&rest, '\\'); rest.size; text_cut(&rest, '\\')) {
        /* At the first escape of a key such as "k:{\"name\":\"web\"}". */
        if (!text_ends((struct text){set.data, (size_t)(rest.data - set.data)}, "\"k:{\\"))
            return false;
        TEXT_EACH (member, text_cut(&rest, '}'), ',') {
            struct text value = member;
            enum topic topic = name_read(text_cut(&value, ':')).topic;
            if ((topic != TOPIC_IDENTIFIER && topic != TOPIC_DETAIL) ||
                !consists_of(value, "\\\"-_./"))
                return false;
        }
    }
    return true;
}

/* In managedFields, "f:NAME" is a member. "k:JSON" and "v:JSON" spell all or part of an element. */
static void visit_field_set(struct walk *walk, struct place *owner, struct text set)
{
    JSON_MEMBERS (field, set) {
        struct text name = field.key;
        if (text_skip(&name, "f:")) {
            if (json_is_empty(field.value))
                continue;
            struct place member = place_of_member(owner, name, TEXT("[]"));
            visit_field_set(walk, &member, field.value);
            continue;
        }
        AUTO_BUFFER key = {0};
        json_unquote(&key, with_quotes(field.key));
        struct text json = text_from(buffer_text(&key), strlen("k:"));
        struct error ignored;
        if (!json.size || !json_validate(&json, &ignored))
            continue;
        struct place element = place_of_element(owner, json);
        element.copy_depth++;
        AUTO_BUFFER changed = {0};
        buffer_append(&changed, (struct text){key.data, strlen("k:")});
        if (scrub_place(walk->rules, &element, &changed))
            json_quote(rewrite_replace(&walk->rewrite, with_quotes(field.key)),
                       buffer_text(&changed));
        visit_field_set(walk, &element, field.value);
    }
}

/* A map may have URLs for keys. Returns the key as it will be, which may lie in `room`. */
static struct text visit_key(struct walk *walk, const struct place *object, struct text key,
                             struct buffer *room)
{
    if (key.size < strlen("ftp://a:b@c") || !memchr(key.data, ':', key.size) ||
        !text_contains(key, "://"))
        return key;
    struct place string = {.value = with_quotes(key), .copy_depth = object->copy_depth};
    if (!scrub_place(walk->rules, &string, room))
        return key;
    buffer_append(rewrite_replace(&walk->rewrite, string.value), buffer_text(room));
    return json_word(buffer_text(room));
}

static void visit_members(struct walk *walk, struct place *object)
{
    JSON_MEMBERS (each, object->value) {
        AUTO_BUFFER room = {0};
        struct text key = visit_key(walk, object, each.key, &room);
        if (json_kind(each.value) <= JSON_BOOL)
            continue;
        struct place member = place_of_member(object, key, each.value);
        /* A definition's schema speaks of fields, and holds no object. */
        if (member.treatment == TREATMENT_SEARCH && text_is(key, "openAPIV3Schema"))
            continue;
        if (!text_is(key, "fieldsV1") || !text_starts(each.value, "{\"f:"))
            visit(walk, &member, &(struct search){0});
        else if (!names_elements_plainly(each.value))
            visit_field_set(walk, &member, each.value);
    }
}

static void visit_object(struct walk *walk, struct place object)
{
    struct siblings members = {0};
    object.members = &members;
    AUTO_BUFFER blanked = {0};
    if (!walk->may_have_secret || !text_is(place_kind(&object), "Secret") ||
        !secret_blank_copies(object.value, &blanked)) {
        visit_members(walk, &object);
        return;
    }
    struct buffer *out = rewrite_replace(&walk->rewrite, object.value);
    object.value = buffer_text(&blanked);
    struct walk rest = {
        walk->rules, {.source = object.value, .out = out, .has_changed = true}, true};
    visit_members(&rest, &object);
    rewrite_finish(&rest.rewrite);
}

static void visit(struct walk *walk, struct place *place, struct search *search)
{
    switch (json_kind(place->value)) {
    case JSON_OBJECT:
        visit_object(walk, *place);
        break;
    case JSON_ARRAY:
        JSON_ELEMENTS (each, place->value) {
            struct place element = place_of_element(place, each.value);
            visit(walk, &element, search);
        }
        break;
    case JSON_STRING:
        visit_string(walk, place, search);
        break;
    case JSON_NUMBER:
        visit_number(walk, place);
        break;
    default:
        break;
    }
}

bool scrub(struct scrub_rules *rules, struct text json, struct buffer *out)
{
    return scrub_place(rules, &(struct place){.value = json}, out);
}
