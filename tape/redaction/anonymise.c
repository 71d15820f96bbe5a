/* Decides which strings of an object get pseudonyms. All do, unless they are known to be the API's
 * own: a field that nobody thought of is hidden rather than given away. */
#include "common/kube/names.h"
#include "common/kube/quantity.h"
#include "tape/redaction/parts.h"

#include <ctype.h>
#include <strings.h>

/* A subject must still find its types, its owners and its own pods. */
#define KEPT_FIELDS                                                                                \
    "apiVersion,apiVersions,apiGroup,apiGroups,resources,verbs,uid,resourceVersion,"               \
    "schedulerName,sizeLimit,schedule,timeZone"
/* They are made of the names of everything else. */
#define DROPPED_FIELDS "managedFields,selfLink,kubectl.kubernetes.io/last-applied-configuration"
#define AMOUNTS                                                                                    \
    "requests,limits,capacity,allocatable,overhead,hard,used,allocatedResources,min,max,default,"  \
    "defaultRequest,podFixed"
/* The endings of fields that hold one of a few capitalised words. */
#define CHOICES                                                                                    \
    "kind,type,types,status,phase,operator,effect,reason,policy,mode,modes,protocol,scheme,"       \
    "qosClass,whenUnsatisfiable,whenDeleted,whenScaled,medium,propagation,sessionAffinity,"        \
    "families,scope,scopes,scopeName,strategy,action,actions,state,resize,sideEffects,operations," \
    "procMount"
/* And of maps whose keys are the user's. */
#define FREE_MAPS "labels,annotations,selector,data,parameters,volumeAttributes,options,env,tags"
/* These end likewise, and have fields. */
#define NO_MAPS "metadata,seLinuxOptions,windowsOptions"
#define DEFINITION_FIELDS "group,names,scope,version,versions,validation,subresources"

static bool has_ending(struct text key, const char *endings)
{
    TEXT_EACH (ending, text_of(endings), ',')
        if (key.size && ending.size && key.size >= ending.size &&
            strncasecmp(key.data + key.size - ending.size, ending.data, ending.size) == 0)
            return true;
    return false;
}

static bool is_identifier(struct text word)
{
    for (size_t i = 0; i < word.size; i++)
        if (!isalnum((unsigned char)word.data[i]) && word.data[i] != '_')
            return false;
    return word.size > 0;
}

/* `key` is absent in a free map, where only the value itself may count. */
static bool is_kept(struct text key, struct text word)
{
    struct timestamp time;
    quantity amount;
    if (!word.size || timestamp_parse(word, &time) || text_in_list(word, DRAIN_NOTICES) ||
        (isalpha((unsigned char)word.data[word.size - 1]) && isdigit((unsigned char)word.data[0]) &&
         quantity_parse(word, &amount, NULL)))
        return true;
    return key.size &&
           (text_in_list(key, KEPT_FIELDS) || (isupper((unsigned char)word.data[0]) &&
                                               is_identifier(word) && has_ending(key, CHOICES)));
}

static void mask_string(struct pseudonyms *pseudonyms, struct text string, struct buffer *out)
{
    AUTO_BUFFER plain = {0};
    AUTO_BUFFER masked = {0};
    json_unquote(&plain, string);
    pseudonyms_mask(pseudonyms, buffer_text(&plain), &masked);
    json_quote(out, buffer_text(&masked));
}

static void copy_value(struct pseudonyms *pseudonyms, struct text key, struct text value,
                       struct buffer *out);

/* `kept` lists the members that stay as they are. */
static void copy_object(struct pseudonyms *pseudonyms, struct text key, struct text object,
                        const char *kept, struct buffer *out)
{
    struct text kind = json_get_word(object, "kind");
    /* An IngressClass has parameters that are a reference, and no map. */
    bool is_free = has_ending(key, FREE_MAPS) && !has_ending(key, NO_MAPS) &&
                   !(kind.size && text_is(key, "parameters"));
    bool is_definition = !is_free && text_is(kind, "CustomResourceDefinition");
    bool has_amounts = text_in_list(key, AMOUNTS);
    buffer_put(out, '{');
    JSON_MEMBERS (member, object) {
        if (text_in_list(member.key, DROPPED_FIELDS))
            continue;
        bool is_entry = is_free && json_kind(member.value) == JSON_STRING;
        quantity amount;
        if (is_entry || !is_identifier(member.key)) {
            json_comma(out);
            mask_string(pseudonyms, (struct text){member.key.data - 1, member.key.size + 2}, out);
            buffer_put(out, ':');
        } else {
            json_key(out, member.key);
        }
        if (text_in_list(member.key, is_definition ? "name,status" : kept) ||
            (has_amounts && quantity_parse(json_word(member.value), &amount, NULL)))
            buffer_append(out, member.value);
        else if (is_definition && text_in_list(member.key, "metadata,spec"))
            copy_object(pseudonyms, member.key, member.value, "name," DEFINITION_FIELDS, out);
        else
            copy_value(pseudonyms, is_entry ? NO_TEXT : member.key, member.value, out);
    }
    buffer_put(out, '}');
}

static void copy_value(struct pseudonyms *pseudonyms, struct text key, struct text value,
                       struct buffer *out)
{
    enum json_kind kind = json_kind(value);
    if (kind == JSON_OBJECT) {
        copy_object(pseudonyms, key, value, "", out);
    } else if (kind == JSON_ARRAY) {
        buffer_put(out, '[');
        JSON_ELEMENTS (element, value) {
            json_comma(out);
            bool is_object = json_kind(element.value) == JSON_OBJECT;
            copy_value(pseudonyms, is_object ? NO_TEXT : key, element.value, out);
        }
        buffer_put(out, ']');
    } else if (kind == JSON_STRING && !is_kept(key, json_word(value))) {
        mask_string(pseudonyms, value, out);
    } else {
        buffer_append(out, value);
    }
}

void anonymise(struct pseudonyms *pseudonyms, struct text object, struct buffer *out)
{
    copy_value(pseudonyms, NO_TEXT, object, out);
}
