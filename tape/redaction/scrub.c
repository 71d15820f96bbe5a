/* Walks an object: blanks Secrets, masks values, and has every other string searched. */
#include "tape/redaction/places.h"
#include "tape/redaction/search.h"
#include "tape/redaction/spans.h"

enum {
    DEEPEST_COPY = 6, /* a string within more strings than this is masked unread */
    SHORTEST_MANIFEST = 40,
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

static bool scrub_text(struct scrub_rules *rules, struct place *string, struct text text,
                       struct search *search, struct buffer *out);

struct encoded_string {
    struct scrub_rules *rules;
    const struct place *string;
};

/* Whether what a part of a string decodes to would not be left as it is. */
static bool is_secret_when_decoded(void *context, struct text decoded)
{
    const struct encoded_string *encoded = context;
    struct place within = *encoded->string;
    within.copy_depth++;
    within.suspicion = SUSPICION_NONE;
    AUTO_BUFFER ignored = {0};
    return scrub_text(encoded->rules, &within, decoded, &(struct search){0}, &ignored);
}

/* Searches the text, and then what is encoded in it. */
static bool search_deeply(struct scrub_rules *rules, const struct place *string, struct text text,
                          struct search *search, struct buffer *out)
{
    if (!encoded_may_be_in(text))
        return search_text(search, text, out);
    AUTO_BUFFER searched = {0};
    bool has_found = search_text(search, text, &searched);
    struct decoder decoder = {.masker = rules->masker,
                              .masks_compressed = string->treatment != TREATMENT_MASK,
                              .is_secret = is_secret_when_decoded,
                              .context = &(struct encoded_string){rules, string}};
    if (encoded_mask(&decoder, has_found ? buffer_text(&searched) : text, out))
        return true;
    if (has_found)
        buffer_append(out, buffer_text(&searched));
    return has_found;
}

/* The documents of YAML that must change are written as JSON, which is YAML too. */
static bool scrub_documents(struct scrub_rules *rules, struct place *string, struct text documents,
                            struct buffer *out)
{
    AUTO_BUFFER result = {0};
    bool has_changed = false;
    JSON_ELEMENTS (document, documents) {
        buffer_separate(&result, "\n---\n");
        if (scrub_copy(rules, string, document.value, &result))
            has_changed = true;
        else
            buffer_append(&result, document.value);
    }
    if (has_changed)
        buffer_append(out, buffer_text(&result));
    return has_changed;
}

static bool scrub_manifests(struct scrub_rules *rules, struct place *string, struct text text,
                            struct search *search, struct buffer *out)
{
    AUTO_BUFFER documents = {0};
    if (!embedded_read_yaml(text, &documents))
        return mask_whole(rules, text, out);
    if (scrub_documents(rules, string, buffer_text(&documents), out))
        return true;
    return search_deeply(rules, string, text, search, out); /* for its comments */
}

/* The search comes first, since it keeps the layout. Parsing then finds what it could not. */
static bool scrub_settings(struct scrub_rules *rules, struct place *string, struct text text,
                           struct search *search, struct buffer *out)
{
    AUTO_BUFFER searched = {0};
    bool has_found = search_deeply(rules, string, text, search, &searched);
    if (has_found)
        text = buffer_text(&searched);
    AUTO_BUFFER documents = {0};
    struct search coarse = {.masker = rules->masker, .masks_mappings = true};
    bool has_found_more = embedded_read_yaml(text, &documents)
                              ? scrub_documents(rules, string, buffer_text(&documents), out)
                              : search_text(&coarse, text, out);
    if (has_found && !has_found_more)
        buffer_append(out, text);
    return has_found || has_found_more;
}

static bool scrub_text(struct scrub_rules *rules, struct place *string, struct text text,
                       struct search *search, struct buffer *out)
{
    if (!text.size)
        return false;
    if (string->copy_depth > DEEPEST_COPY)
        return mask_whole(rules, text, out);
    if (string->suspicion < SUSPICION_LIKELY) {
        if (place_is_plain_name(string, text))
            return false;
        AUTO_BUFFER json = {0};
        if (embedded_read_json(text, &json))
            return scrub_copy(rules, string, buffer_text(&json), out);
    }
    bool is_packed_copy = place_is_annotation(string) && text.size > SHORTEST_MANIFEST &&
                          embedded_is_named_by(string->key);
    if (is_packed_copy || is_credential(string->suspicion, text))
        return mask_whole(rules, text, out);
    search->masker = rules->masker;
    search->masks_values = rules->masks_values && string->treatment == TREATMENT_SEARCH;
    if (embedded_has_manifest(text, rules->masks_values) &&
        (embedded_has_manifest(text, false) || !place_is_kept(string, &rules->kept)))
        return scrub_manifests(rules, string, text, search, out);
    if (embedded_has_nested_credential(text))
        return scrub_settings(rules, string, text, search, out);
    return search_deeply(rules, string, text, search, out);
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
    /* Not the "defaultMode" of a secret. */
    bool is_pin = number->suspicion >= SUSPICION_LIKELY && number->value.size >= SHORTEST_PIN &&
                  (number->topic >= TOPIC_PASSWORD || number->treatment == TREATMENT_MASK ||
                   name_read(number->key).is_pair_value) &&
                  is_credential(number->suspicion, number->value);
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
            struct name_sense sense = name_read(text_cut(&value, ':'));
            if ((sense.topic != TOPIC_IDENTIFIER && sense.topic != TOPIC_DETAIL) ||
                sense.suspicion != SUSPICION_NONE || !consists_of(value, "\\\"-_./"))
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
        buffer_append(&changed, (struct text){buffer_string(&key), strlen("k:")});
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

/* A definition's schema speaks of fields. Only its defaults and examples are values, of the field
 * that is called `name`. */
static void visit_schema(struct walk *walk, const struct place *root, struct text name,
                         struct text schema)
{
    if (!text_contains(schema, "\"default\":") && !text_contains(schema, "\"example\":"))
        return;
    JSON_ELEMENTS (alternative, schema)
        visit_schema(walk, root, name, alternative.value);
    JSON_MEMBERS (keyword, schema) {
        if (text_is(keyword.key, "properties")) {
            JSON_MEMBERS (property, keyword.value)
                visit_schema(walk, root, property.key, property.value);
        } else if (text_in_list(keyword.key, "default,example")) {
            struct name_sense sense = name_read(name);
            bool is_suspect = sense.suspicion >= SUSPICION_LIKELY && sense.topic != TOPIC_SECRET;
            struct place value = {.value = keyword.value,
                                  .topic = is_suspect ? sense.topic : TOPIC_NONE,
                                  .suspicion = is_suspect ? sense.suspicion : SUSPICION_NONE,
                                  .copy_depth = root->copy_depth};
            visit(walk, &value, &(struct search){0});
        } else if (json_kind(keyword.value) >= JSON_ARRAY) {
            visit_schema(walk, root, name, keyword.value);
        }
    }
}

static void visit_members(struct walk *walk, struct place *object)
{
    JSON_MEMBERS (each, object->value) {
        AUTO_BUFFER room = {0};
        struct text key = visit_key(walk, object, each.key, &room);
        if (json_kind(each.value) <= JSON_BOOL)
            continue;
        struct place member = place_of_member(object, key, each.value);
        if (member.treatment == TREATMENT_SEARCH && text_is(key, "openAPIV3Schema"))
            visit_schema(walk, &member, NO_TEXT, each.value);
        else if (!text_is(key, "fieldsV1") || !text_starts(each.value, "{\"f:"))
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

bool scrub_plain_text(struct text text, struct buffer *out)
{
    return search_deeply(&(struct scrub_rules){0}, &(struct place){0}, text,
                         &(struct search){.masks_mappings = true}, out);
}

bool scrub(struct scrub_rules *rules, struct text json, struct buffer *out)
{
    return scrub_place(rules, &(struct place){.value = json}, out);
}
