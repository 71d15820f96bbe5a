/* The rules that always hold. They go by the shape of a value wherever it stands, because pod
 * templates and whole manifests turn up inside all kinds of objects. */
#include "common/encoding.h"
#include "recorder/redact.h"
#include "recorder/redaction/parts.h"

#include <ctype.h>
#include <limits.h>
#include <strings.h>

/* A shorter value, such as "default", turns up in annotations by chance. */
enum { SHORTEST_TELLING = 8, SHORTEST_MANIFEST = 40 };

#define BLANK TEXT("\"\"")

/* In lower case, with a comma wherever a word ends: "dbPass_2" gives ",db,pass,2,". */
static void split_words(struct text name, struct buffer *out)
{
    buffer_put(out, ',');
    for (size_t i = 0; i < name.size; i++) {
        unsigned char byte = (unsigned char)name.data[i];
        unsigned char before = i ? (unsigned char)name.data[i - 1] : 0;
        if ((isupper(byte) && islower(before)) || (isdigit(byte) && isalpha(before)))
            buffer_put(out, ',');
        buffer_put(out, (char)(isalnum(byte) ? tolower(byte) : ','));
    }
    buffer_put(out, ',');
}

static bool suggests_credential(struct text name)
{
    /* A comma stands for the edge of a word. */
    static const char *const signs[] = {
        "passw", "passphrase", "pass,",    "pwd,",    ",pw,",           "secret",
        "token", "credential", ",cred,",   ",creds,", "key,",           "keys,",
        "auth,", "bearer",     ",private", ",jwt,",   "authorization",  ",salt,",
        ",dsn,", "cookie",     ",pat,",    ",psk,",   "connection,str", "connectionstring",
        ",pin,", "webhook",    "license",  ",sas,",   "kubeconfig",
    };
    AUTO_BUFFER words = {0};
    split_words(name, &words);
    bool has[UCHAR_MAX + 1] = {0}; /* which spares most searches */
    for (size_t i = 0; i < words.size; i++)
        has[(unsigned char)words.data[i]] = true;
    ARRAY_EACH (sign, signs)
        if (has[(unsigned char)(*sign)[1]] && has[(unsigned char)(*sign)[2]] &&
            strstr(words.data, *sign))
            return true;
    return false;
}

/* As in "postgres://user:password@host". */
static bool has_url_password(struct text value)
{
    for (const char *at; (at = memmem(value.data, value.size, "://", 3));) {
        value = text_from(value, (size_t)(at - value.data) + 3);
        struct text rest = value, user = text_cut(&rest, '@');
        if (rest.data && text_contains(user, ":") && !text_contains(user, " "))
            return true;
    }
    return false;
}

/* As in "Server=db;Pwd=x", "?token=x" and "-Dstore.password=x". */
static bool assigns_password(struct text value)
{
    static const char *const endings[] = {"password", "passwd", "pwd",        "secret",   "token",
                                          "apikey",   "_key",   "accountkey", "accesskey"};
    for (size_t at = 0; at < value.size; at++) {
        if (value.data[at] != '=')
            continue;
        ARRAY_EACH (ending, endings) {
            size_t size = strlen(*ending);
            if (size <= at && strncasecmp(value.data + at - size, *ending, size) == 0)
                return true;
        }
    }
    return false;
}

static bool is_credential(struct text name, struct text value)
{
    /* A custom resource may have a number or a list of words where a pod has a string. */
    if (json_kind(value) == JSON_NUMBER || text_starts(value, "[\""))
        return suggests_credential(name);
    return json_word(value).size &&
           (suggests_credential(name) || has_url_password(value) || assigns_password(value) ||
            text_contains(value, "PRIVATE KEY-----"));
}

/* Of the same type, so that a client can still decode the object. */
static struct text blank_for(struct text value)
{
    enum json_kind kind = json_kind(value);
    return kind == JSON_NUMBER ? TEXT("0") : kind == JSON_ARRAY ? TEXT("[]") : BLANK;
}

static bool holds(struct text haystack, struct text value)
{
    return value.size >= SHORTEST_TELLING &&
           memmem(haystack.data, haystack.size, value.data, value.size);
}

/* Tools keep the manifest that they applied, plain or packed. */
static bool names_a_copy(struct text key)
{
    return text_contains(key, "applied") || text_contains(key, "original");
}

/* Whether an annotation of a Secret does. Some tools copy single values. */
static bool gives_away(struct text key, struct text quoted, struct text secret)
{
    static const char *const fields[] = {"data", "stringData"};
    AUTO_BUFFER unquoted = {0};
    json_unquote(&unquoted, quoted);
    struct text note = buffer_text(&unquoted);
    if (names_a_copy(key) || text_contains(key, "token-secret.value") ||
        text_contains(note, "\"data\"") || text_contains(note, "\"stringData\""))
        return true;
    ARRAY_EACH (field, fields) {
        JSON_MEMBERS (item, json_get(secret, *field)) {
            AUTO_BUFFER decoded = {0};
            base64_decode(&decoded, json_word(item.value));
            if (holds(note, json_word(item.value)) || holds(note, text_trim(buffer_text(&decoded))))
                return true;
        }
    }
    return false;
}

bool change_embedded(struct text string, object_change *change, void *context, struct buffer *out)
{
    struct text word = text_trim(json_word(string));
    while (text_skip(&word, "\\n") || text_skip(&word, "\\r") || text_skip(&word, "\\t") ||
           text_skip(&word, " "))
        continue;
    if (!text_starts(word, "{"))
        return false;
    AUTO_BUFFER unquoted = {0};
    json_unquote(&unquoted, string);
    struct text object = buffer_text(&unquoted);
    struct error ignored;
    if (!json_validate(&object, &ignored))
        return false;
    AUTO_BUFFER before = {0};
    AUTO_BUFFER after = {0};
    json_compact(&before, object);
    change(context, buffer_text(&before), &after);
    if (text_equal(buffer_text(&before), buffer_text(&after)))
        buffer_append(out, string);
    else
        json_quote(out, buffer_text(&after));
    return true;
}

/* Nearly every object has none of these, and is spared the walk. */
static bool may_hold_secrets(struct text json)
{
    static const char *const signs[] = {"\"value\"", "\"value\\", "\"Secret", "\"env",
                                        "Env",       "applied",   "original"};
    ARRAY_EACH (sign, signs)
        if (text_contains(json, *sign))
            return true;
    return false;
}

static void copy_value(struct buffer *out, struct text key, struct text value, struct text secret);

static void copy_document(UNUSED void *context, struct text object, struct buffer *out)
{
    copy_value(out, NO_TEXT, object, NO_TEXT);
}

static bool names_environment(struct text key)
{
    if (text_starts(key, "env") &&
        text_in_list(key, "env,envs,envVars,environment,environmentVariables"))
        return true;
    return text_ends(key, "Env") || text_ends(key, "Envs") || text_ends(key, "EnvVars");
}

/* `object` stands under `key`. `secret` is the Secret that it is part of, if any. */
static void copy_object(struct buffer *out, struct text key, struct text object, struct text secret)
{
    if (text_is(json_get_word(object, "kind"), "Secret"))
        secret = object;
    bool is_data = secret.size && text_in_list(key, "data,stringData");
    bool is_notes = text_is(key, "annotations"), is_environment = names_environment(key);
    buffer_put(out, '{');
    JSON_MEMBERS (member, object) {
        json_key(out, member.key);
        if (is_data || (is_notes && secret.size && gives_away(member.key, member.value, secret)) ||
            (is_environment && is_credential(member.key, member.value)) ||
            (text_is(member.key, "value") &&
             is_credential(json_get_word(object, "name"), member.value))) {
            buffer_append(out, blank_for(member.value));
        } else if (is_notes && names_a_copy(member.key) && member.value.size > SHORTEST_MANIFEST) {
            /* A packed copy cannot be looked into. */
            if (!change_embedded(member.value, copy_document, NULL, out))
                buffer_append(out, BLANK);
        } else {
            copy_value(out, member.key, member.value, secret);
        }
    }
    buffer_put(out, '}');
}

static void copy_value(struct buffer *out, struct text key, struct text value, struct text secret)
{
    enum json_kind kind = json_kind(value);
    if (kind == JSON_OBJECT && !text_is(key, "fieldsV1")) {
        copy_object(out, key, value, secret);
    } else if (kind == JSON_ARRAY) {
        bool is_environment = names_environment(key);
        buffer_put(out, '[');
        JSON_ELEMENTS (element, value) {
            struct text setting = is_environment ? json_word(element.value) : NO_TEXT;
            struct text name = text_cut(&setting, '='); /* some kinds have "NAME=VALUE" */
            json_comma(out);
            if (setting.size && is_credential(name, element.value))
                buffer_printf(out, "\"%.*s=\"", TEXT_ARG(name));
            else
                copy_value(out, NO_TEXT, element.value, secret);
        }
        buffer_put(out, ']');
    } else if (!change_embedded(value, copy_document, NULL, out)) {
        buffer_append(out, value);
    }
}

bool redact(struct text json, struct buffer *out)
{
    if (!may_hold_secrets(json))
        return false;
    AUTO_BUFFER copy = {0};
    buffer_reserve(&copy, json.size);
    copy_document(NULL, json, &copy);
    if (text_equal(buffer_text(&copy), json))
        return false;
    buffer_append(out, buffer_text(&copy));
    return true;
}
