#include "tape/redaction/places.h"

#include "common/kube/quantity.h"
#include "tape/redaction/spans.h"

#include <assert.h>

enum {
    SHORTEST_KEY = 6,        /* what is shorter under a bare "key" is a name */
    SHORTEST_NAMED_KEY = 20, /* the same, beside a "name" */
    LONGEST_LABEL = 63,
};

bool place_is_element(const struct place *place)
{
    return place->parent && json_kind(place->parent->value) == JSON_ARRAY;
}

bool place_is_annotation(const struct place *place)
{
    return place && place->parent && text_is(place->parent->key, "annotations");
}

/* kube-apiserver publishes its authorities there. A scheduler or a controller manager that checks
 * its own clients does not start without them. */
static bool is_public_configmap(struct text object)
{
    return text_is(json_get_word(object, "metadata.name"), "extension-apiserver-authentication") &&
           text_is(json_get_word(object, "metadata.namespace"), "kube-system");
}

static bool is_masked_topic(enum topic topic, struct text value)
{
    struct text word = json_word(value);
    if (topic == TOPIC_ENVIRONMENT) /* "env": "staging" sets no variable */
        return json_kind(value) >= JSON_ARRAY || text_contains(word, "=") ||
               text_contains(word, ":");
    return topic == TOPIC_COMMAND || topic == TOPIC_VARIABLE ||
           (topic == TOPIC_SCRIPT && word.size);
}

/* Whether a JSON patch sets, at this pointer, something that is masked. */
static bool points_at_value(struct text pointer)
{
    TEXT_EACH (step, pointer, '/')
        if (is_masked_topic(name_read(step).topic, TEXT("[]")) ||
            text_in_list(step, "data,binaryData,stringData"))
            return true;
    return false;
}

/* Notes whether `name` is that of a credential, which the value beside it then is. */
static void note_pair_name(struct siblings *siblings, struct text key, struct text name)
{
    enum suspicion suspicion =
        word_is(key, "key") ? name_read(name).suspicion : variable_suspicion(name);
    if (suspicion > siblings->pair_suspicion) {
        siblings->pair_key = key;
        siblings->pair_suspicion = suspicion;
    }
}

const struct siblings *place_members(struct place *object)
{
    static const struct siblings none;
    struct siblings *siblings = object->members;
    if (!siblings)
        return &none;
    if (siblings->is_read)
        return siblings;
    siblings->is_read = true;
    JSON_MEMBERS (member, object->value) {
        if (text_is(member.key, "kind"))
            siblings->kind = json_word(member.value);
        else if (word_is(member.key, "name"))
            siblings->name = json_word(member.value);
        else if (word_is(member.key, "key"))
            siblings->key = json_word(member.value);
        else if (text_is(member.key, "path"))
            siblings->path = json_word(member.value);
        struct name_sense sense = name_read(member.key);
        if (sense.is_pair_name)
            note_pair_name(siblings, member.key, json_word(member.value));
        siblings->has_reference |= text_ends(member.key, "Ref");
        siblings->names_secret |= text_is(member.key, "secretName");
        siblings->has_name |= word_is(member.key, "name");
        siblings->has_value |= word_is(member.key, "value");
        siblings->is_selector |= sense.marks_selector;
    }
    siblings->patches_a_value = siblings->has_value && points_at_value(siblings->path);
    siblings->is_public =
        text_is(siblings->kind, "ConfigMap") && is_public_configmap(object->value);
    if (text_is(siblings->kind, "ControllerRevision")) {
        struct text owners = json_get(object->value, "metadata.ownerReferences");
        struct json_cursor owner = json_open(owners, JSON_ARRAY);
        if (json_next(&owner))
            siblings->owner_kind = json_get_word(owner.value, "kind");
    }
    return siblings;
}

struct text place_kind(struct place *place)
{
    if (!place || json_kind(place->value) != JSON_OBJECT)
        return NO_TEXT;
    struct text kind = place_members(place)->kind;
    struct place *holder = place->parent;
    if (kind.size || !holder)
        return kind;
    /* Neither a list's items nor the copy in an annotation need repeat the kind. */
    if (place_is_element(place) && text_is(holder->key, "items")) {
        kind = place_members(holder->parent)->kind;
        return text_ends(kind, "List") ? (struct text){kind.data, kind.size - 4} : NO_TEXT;
    }
    if (place_is_annotation(holder) && text_is(holder->parent->parent->key, "metadata"))
        return place_kind(holder->parent->parent->parent);
    return NO_TEXT;
}

bool place_is_plain_name(const struct place *string, struct text text)
{
    if (string->topic == TOPIC_LABELS) /* "app=web,token=a" */
        return consists_of(text, "-_./=,!() ");
    if (string->topic != TOPIC_IDENTIFIER || !consists_of(text, "-_./:@"))
        return false;
    struct text address = text;
    struct text userinfo = text_cut(&address, '@');
    if (!address.size || !text_contains(userinfo, ":") || starts_with_digest(address))
        return true;
    if (!string->parent || text_is(string->parent->key, "metadata"))
        return true;
    /* "ldap:alice@corp" may name a user or a role. */
    bool may_be_user = place_is_element(string) || place_members(string->parent)->kind.size;
    return may_be_user && consists_of(address, "-_.") && !text_contains(userinfo, "://");
}

/* Treatment */

static enum treatment treatment_of_data(struct place *member)
{
    struct text kind = place_kind(member->parent);
    if (text_is(kind, "Secret") || text_is(member->key, "stringData"))
        return TREATMENT_BLANK;
    const struct place *holder =
        place_is_element(member->parent) ? member->parent->parent : member->parent;
    if (text_ends(kind, "ConfigMap") || text_ends(kind, "Secret") ||
        text_is(member->key, "binaryData") || holder->topic == TOPIC_CONFIGMAP ||
        word_is(holder->key, "configmaptemplate"))
        return place_members(member->parent)->is_public ? TREATMENT_SEARCH : TREATMENT_MASK;
    return TREATMENT_SEARCH;
}

/* Whether it is a value in a "configMap" that spells its contents, and does not name them. */
static bool is_inline_configmap_value(struct place *member)
{
    if (member->parent->topic != TOPIC_CONFIGMAP || json_kind(member->value) != JSON_STRING ||
        member->topic == TOPIC_IDENTIFIER || member->topic == TOPIC_REFERENCE)
        return false;
    const struct siblings *siblings = place_members(member->parent);
    bool is_reference = siblings->has_name || siblings->key.size || siblings->kind.size;
    return !is_reference || text_contains(member->key, "."); /* as a file's name has */
}

/* Whether it is the "value" of a JSON patch or of a parameter that sets something masked. */
static bool sets_masked_value(struct place *member)
{
    if (!text_is(member->key, "value"))
        return false;
    const struct siblings *siblings = place_members(member->parent);
    return siblings->patches_a_value ||
           is_masked_topic(name_read(siblings->name).topic, member->value);
}

/* Whether it is the name of a variable in a list, as in {"name": "HOME", "value": "/"}. */
static bool is_variable_name(struct place *member)
{
    if (!place_is_element(member->parent))
        return false;
    if (text_in_list(member->key, "name,Name"))
        return true;
    return word_in_list(member->key, "name,key") && place_members(member->parent)->has_value;
}

static enum treatment treatment_of(struct place *member)
{
    struct place *object = member->parent;
    if (object->treatment == TREATMENT_BLANK)
        return TREATMENT_BLANK;
    bool is_map = json_kind(member->value) == JSON_OBJECT;
    if (object->treatment == TREATMENT_MASK) {
        bool is_reference =
            member->topic == TOPIC_REFERENCE && json_kind(member->value) >= JSON_ARRAY;
        return is_variable_name(member) || is_reference ? TREATMENT_SEARCH : TREATMENT_MASK;
    }
    if (is_map && text_in_list(member->key, "data,binaryData,stringData"))
        return treatment_of_data(member);
    if (is_masked_topic(member->topic, member->value) || sets_masked_value(member) ||
        (is_map && member->topic == TOPIC_CONFIGMAP && member->is_data) ||
        is_inline_configmap_value(member) ||
        (text_is(member->key, "exec") && text_starts(member->value, "[\"")))
        return TREATMENT_MASK;
    return TREATMENT_SEARCH;
}

/* Suspicion */

/* What a member has from the credential that holds it, as in "credentials": {"admin": ...}. */
static enum suspicion inherited_suspicion(const struct place *member, struct name_sense sense)
{
    const struct place *object = member->parent;
    bool holds_secrets = object->is_data && object->suspicion >= SUSPICION_LIKELY &&
                         (object->topic == TOPIC_SECRET || object->topic == TOPIC_NONE);
    bool is_owner = sense.is_whose && object->suspicion >= SUSPICION_LIKELY &&
                    (object->topic != TOPIC_SECRET || word_is(member->key, "default"));
    if (sense.topic != TOPIC_NONE && sense.topic < TOPIC_PASSWORD && !holds_secrets && !is_owner)
        return SUSPICION_NONE;
    bool is_direct = (object->topic >= TOPIC_PASSWORD || text_is(object->key, "data")) &&
                     (json_kind(member->value) != JSON_OBJECT || text_is(member->key, "data"));
    return is_direct ? object->suspicion : MIN(object->suspicion, SUSPICION_POSSIBLE);
}

/* What a member such as "value" has from the name beside it. */
static enum suspicion paired_suspicion(struct place *member)
{
    const struct siblings *siblings = place_members(member->parent);
    if (siblings->pair_key.size && names_are_paired(siblings->pair_key, member->key))
        return siblings->pair_suspicion;
    if (!text_is(member->key, "value") || siblings->name.size || siblings->key.size)
        return SUSPICION_NONE;
    if (siblings->path.size) /* of a JSON patch */
        return name_read(siblings->path).suspicion;
    /* As in "passwordFrom": {"value": ...}. */
    return name_read(member->parent->key).mentions_credential ? SUSPICION_POSSIBLE : SUSPICION_NONE;
}

/* Whether the string reads like the key of a Secret: "password", "tls.key". */
static bool names_a_key(struct text string)
{
    return name_read(json_word(string)).mentions_credential;
}

/* A bare "key" either is a key, or picks one from a Secret, a ConfigMap or labels. */
static enum suspicion suspicion_of_key(struct place *member, enum suspicion inherited)
{
    struct place *object = member->parent;
    struct text word = json_word(member->value);
    if (json_kind(member->value) != JSON_STRING)
        return member->value.size < SHORTEST_KEY ? SUSPICION_NONE
                                                 : MAX(inherited, SUSPICION_POSSIBLE);
    const struct siblings *siblings = place_members(object);
    if (siblings->is_selector)
        return SUSPICION_NONE;
    bool is_listed = place_is_element(object) && object->topic >= TOPIC_PASSWORD;
    if (is_listed && (object->topic == TOPIC_SECRET || names_a_key(member->value)))
        return siblings->has_name || word.size < SHORTEST_KEY ? MIN(inherited, SUSPICION_POSSIBLE)
                                                              : inherited;
    if (is_listed)
        return inherited;
    if (!siblings->has_name && object->topic != TOPIC_REFERENCE)
        return word.size < SHORTEST_KEY ? SUSPICION_NONE : MAX(inherited, SUSPICION_POSSIBLE);
    bool is_unlike_a_name =
        word.size >= SHORTEST_NAMED_KEY && consists_of(word, "+/=") && !names_a_key(member->value);
    return is_unlike_a_name ? SUSPICION_POSSIBLE : SUSPICION_NONE;
}

/* Whether a member that is named like a credential more likely says where one is kept. */
static bool points_into_secret(struct place *member)
{
    struct place *object = member->parent;
    bool is_in_reference = object->topic == TOPIC_REFERENCE;
    if (json_kind(member->value) == JSON_OBJECT || (!is_in_reference && member->topic != TOPIC_KEY))
        return false;
    const struct siblings *siblings = place_members(object);
    if (is_in_reference && word_in_list(member->key, "secret,secrets,credentials"))
        return true;
    if (siblings->names_secret && member->topic == TOPIC_KEY)
        return true;
    bool names_holder = siblings->has_reference || siblings->names_secret ||
                        (is_in_reference && siblings->has_name);
    return names_holder && (text_is(member->key, "secretKey") || names_a_key(member->value));
}

static enum suspicion suspicion_of(struct place *member, struct name_sense sense)
{
    struct place *object = member->parent;
    if (object->topic == TOPIC_ENVIRONMENT && !sense.is_pair_value && !word_is(member->key, "key"))
        return variable_suspicion(member->key);
    enum suspicion inherited = inherited_suspicion(member, sense);
    if (word_is(member->key, "key"))
        return suspicion_of_key(member, inherited);
    if (sense.suspicion != SUSPICION_NONE && points_into_secret(member))
        return SUSPICION_POSSIBLE;
    enum suspicion suspicion = MAX(sense.suspicion, inherited);
    return sense.is_pair_value ? MAX(suspicion, paired_suspicion(member)) : suspicion;
}

/* Keys that tell nothing */

/* A device gives its amounts as {"value": AMOUNT}. */
static bool is_quantity(struct text value)
{
    quantity amount;
    if (json_kind(value) == JSON_OBJECT)
        value = json_get(value, "value");
    return quantity_parse(json_kind(value) == JSON_STRING ? json_word(value) : value, &amount,
                          NULL);
}

/* The bare "selector" of a custom resource may be any map, but that of a Service has labels. */
static bool may_be_any_map(const struct place *labels)
{
    if (!text_is(labels->key, "selector"))
        return false;
    return !text_in_list(place_kind(labels->parent->parent), "Service,ReplicationController");
}

static bool is_label(const struct place *labels, enum topic topic, struct text value)
{
    if (json_kind(value) != JSON_STRING)
        return text_starts(value, "[\"");
    if (topic < TOPIC_PASSWORD || topic >= TOPIC_KEY)
        return true;
    struct text word = json_word(value);
    return word.size <= LONGEST_LABEL && consists_of(word, "-_.") &&
           !(topic == TOPIC_PASSWORD && may_be_any_map(labels));
}

/* Whether these are what claims select a device of a ResourceSlice by. */
static bool is_device_attributes(const struct place *object)
{
    if (!text_is(object->key, "attributes"))
        return false;
    const struct place *device =
        text_is(object->parent->key, "basic") ? object->parent->parent : object->parent;
    return place_is_element(device) && text_is(device->parent->key, "devices");
}

/* Whether its key is that of a label, a resource or a device's attribute. */
static bool has_neutral_key(const struct place *object, enum topic topic, struct text value)
{
    if (object->treatment != TREATMENT_SEARCH)
        return false;
    if (object->topic == TOPIC_AMOUNTS)
        return topic != TOPIC_PASSWORD && is_quantity(value);
    if (object->topic == TOPIC_LABELS)
        return is_label(object, topic, value);
    return json_kind(value) == JSON_OBJECT && is_device_attributes(object);
}

struct place place_of_member(struct place *object, struct text key, struct text value)
{
    assert(key.data);
    struct place member = {
        .parent = object, .key = key, .value = value, .copy_depth = object->copy_depth};
    struct name_sense sense = name_read(key);
    if (has_neutral_key(object, sense.topic, value))
        return member;
    member.topic = sense.topic;
    if (sense.topic == TOPIC_NONE && object->topic == TOPIC_CONFIGMAP &&
        text_ends(object->key, "s") && json_kind(value) == JSON_OBJECT)
        member.topic = TOPIC_CONFIGMAP; /* one of "configMaps", by its name */
    member.is_data = sense.is_data;
    member.treatment = treatment_of(&member);
    member.suspicion = suspicion_of(&member, sense);
    return member;
}

struct place place_of_element(struct place *array, struct text value)
{
    /* A list of "secrets" mostly has their names. */
    bool may_be_name = array->topic == TOPIC_SECRET && json_kind(value) == JSON_STRING;
    return (struct place){
        .parent = array,
        .value = value,
        .topic = array->topic,
        .suspicion = may_be_name ? MIN(array->suspicion, SUSPICION_POSSIBLE) : array->suspicion,
        .treatment = array->treatment,
        .copy_depth = array->copy_depth,
    };
}

struct place place_of_copy(struct place *string, struct text json)
{
    assert(json_kind(json) == JSON_OBJECT || json_kind(json) == JSON_ARRAY);
    return (struct place){.parent = string,
                          .value = json,
                          .topic = string->topic,
                          .copy_depth = string->copy_depth + 1};
}
