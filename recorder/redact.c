#include "recorder/redact.h"

#include "common/encoding.h"
#include "common/json/write.h"

/* A shorter value, such as "default", turns up in annotations by chance. */
enum { SHORTEST_TELLING = 8 };

static const char *const value_fields[] = {"data", "stringData"};

static bool holds(struct text haystack, struct text value)
{
    return value.size >= SHORTEST_TELLING &&
           memmem(haystack.data, haystack.size, value.data, value.size);
}

/* Tools keep the manifest that they applied, plain or packed, and some copy single values. */
static bool gives_away(struct text key, struct text quoted, struct text secret)
{
    AUTO_BUFFER unquoted = {0};
    json_unquote(&unquoted, quoted);
    struct text note = buffer_text(&unquoted);
    if (text_contains(key, "applied") || text_contains(key, "original") ||
        text_contains(key, "token-secret.value") || text_contains(note, "\"data\"") ||
        text_contains(note, "\"stringData\""))
        return true;
    ARRAY_EACH (field, value_fields) {
        JSON_MEMBERS (item, json_get(secret, *field)) {
            AUTO_BUFFER decoded = {0};
            base64_decode(&decoded, json_word(item.value));
            if (holds(note, json_word(item.value)) || holds(note, text_trim(buffer_text(&decoded))))
                return true;
        }
    }
    return false;
}

static void blank(struct buffer *copy, struct text secret, const char *path, bool blanks_all)
{
    struct text members = json_get(secret, path);
    AUTO_BUFFER blanked = {0};
    buffer_put(&blanked, '{');
    JSON_MEMBERS (member, members) {
        json_key(&blanked, member.key);
        bool is_secret = blanks_all || gives_away(member.key, member.value, secret);
        buffer_append(&blanked, is_secret ? TEXT("\"\"") : member.value);
    }
    buffer_put(&blanked, '}');
    if (members.size)
        json_edit(copy, path, buffer_text(&blanked));
}

bool redact(struct text object, struct buffer *out)
{
    if (!text_is(json_get_word(object, "kind"), "Secret") ||
        !text_is(json_get_word(object, "apiVersion"), "v1"))
        return false;
    AUTO_BUFFER copy = {0};
    buffer_append(&copy, object);
    ARRAY_EACH (field, value_fields)
        blank(&copy, object, *field, true);
    blank(&copy, object, "metadata.annotations", false);
    buffer_append(out, buffer_text(&copy));
    return true;
}
