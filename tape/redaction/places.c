#include "tape/redaction/places.h"

#include "common/kube/quantity.h"

/* As JSON. What is shorter under a bare "key" is a name. */
enum { SHORTEST_KEY = 8 };

#define REFERENCE_FIELDS "secretname,configmapname,path,operator,effect,value,values,property"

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
    return topic == TOPIC_COMMAND || (topic == TOPIC_SCRIPT && word.size);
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
        siblings->has_reference |=
            text_ends(member.key, "Ref") || text_is(member.key, "secretName");
        siblings->has_value |= word_is(member.key, "value");
        siblings->is_reference = siblings->is_reference || siblings->name.size ||
                                 word_in_list(member.key, REFERENCE_FIELDS);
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

static enum treatment treatment_of_data(struct place *member)
{
    struct text kind = place_kind(member->parent);
    if (text_is(kind, "Secret") || text_is(member->key, "stringData"))
        return TREATMENT_BLANK;
    const struct place *holder =
        place_is_element(member->parent) ? member->parent->parent : member->parent;
    if (text_is(kind, "ConfigMap") || text_is(member->key, "binaryData") ||
        word_in_list(holder->key, "configmap,configmaps,configmaptemplate"))
        return place_members(member->parent)->is_public ? TREATMENT_SEARCH : TREATMENT_MASK;
    return TREATMENT_SEARCH;
}

static enum treatment treatment_of(struct place *member)
{
    struct place *object = member->parent;
    if (object->treatment == TREATMENT_BLANK)
        return TREATMENT_BLANK;
    bool is_map = json_kind(member->value) == JSON_OBJECT;
    if (object->treatment == TREATMENT_MASK) {
        bool is_name = place_is_element(object) &&
                       (word_is(member->key, "name") ||
                        (word_is(member->key, "key") && place_members(object)->has_value));
        bool is_reference =
            member->topic == TOPIC_REFERENCE && json_kind(member->value) >= JSON_ARRAY;
        return is_name || is_reference ? TREATMENT_SEARCH : TREATMENT_MASK;
    }
    if (is_map && text_in_list(member->key, "data,binaryData,stringData"))
        return treatment_of_data(member);
    if (is_masked_topic(member->topic, member->value) ||
        (text_is(member->key, "value") && place_members(object)->patches_a_value))
        return TREATMENT_MASK;
    return TREATMENT_SEARCH;
}

/* `own` is the suspicion that the member's key alone raises. */
static enum suspicion suspicion_of(struct place *member, enum suspicion own)
{
    struct place *object = member->parent;
    if (word_is(member->key, "value") || word_is(member->key, "values")) {
        const struct siblings *siblings = place_members(object);
        if (siblings->name.size)
            return variable_suspicion(siblings->name);
        if (siblings->key.size || siblings->path.size)
            return name_read(siblings->key.size ? siblings->key : siblings->path).suspicion;
    }
    if (word_is(member->key, "key") &&
        (member->value.size < SHORTEST_KEY || place_members(object)->is_reference))
        return SUSPICION_NONE;
    if (object->topic == TOPIC_ENVIRONMENT)
        return variable_suspicion(member->key);
    if (object->topic == TOPIC_REFERENCE && member->topic == TOPIC_KEY)
        return SUSPICION_NONE;
    if (object->topic == TOPIC_REFERENCE ||
        (member->topic == TOPIC_KEY && place_members(object)->has_reference))
        return MIN(own, SUSPICION_POSSIBLE);
    if (member->topic != TOPIC_NONE && member->topic < TOPIC_PASSWORD)
        return own;
    /* As in "credentials": {"admin": ...}. Further down, it is only possible. */
    bool is_direct = (object->topic >= TOPIC_PASSWORD || text_is(object->key, "data")) &&
                     (json_kind(member->value) != JSON_OBJECT || text_is(member->key, "data"));
    return MAX(own, is_direct ? object->suspicion : MIN(object->suspicion, SUSPICION_POSSIBLE));
}

/* A device gives its amounts as {"value": AMOUNT}. */
static bool is_quantity(struct text value)
{
    quantity amount;
    if (json_kind(value) == JSON_OBJECT)
        value = json_get(value, "value");
    return quantity_parse(json_kind(value) == JSON_STRING ? json_word(value) : value, &amount,
                          NULL);
}

/* Whether its key is a label's or a resource's, and so tells nothing. */
static bool has_neutral_key(const struct place *object, enum topic topic, struct text value)
{
    if (object->treatment != TREATMENT_SEARCH)
        return false;
    if (object->topic == TOPIC_AMOUNTS)
        return topic != TOPIC_PASSWORD && is_quantity(value);
    return object->topic == TOPIC_LABELS &&
           (json_kind(value) == JSON_STRING || text_starts(value, "[\""));
}

struct place place_of_member(struct place *object, struct text key, struct text value)
{
    struct place member = {
        .parent = object, .key = key, .value = value, .copy_depth = object->copy_depth};
    struct name_sense sense = name_read(key);
    if (has_neutral_key(object, sense.topic, value))
        return member;
    member.topic = sense.topic;
    member.treatment = treatment_of(&member);
    member.suspicion = suspicion_of(&member, sense.suspicion);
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
    return (struct place){.parent = string,
                          .value = json,
                          .topic = string->topic,
                          .copy_depth = string->copy_depth + 1};
}
