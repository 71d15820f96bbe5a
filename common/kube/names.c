#include "common/kube/names.h"

#include "common/base/random.h"

#include "common/base/encoding.h"

#include <ctype.h>

/* Letters and digits, with `inner` allowed between them. */
static bool is_word(struct text word, const char *inner, bool allows_capitals)
{
    for (size_t i = 0; i < word.size; i++) {
        unsigned char byte = (unsigned char)word.data[i];
        bool is_inside = i > 0 && i + 1 < word.size;
        if (isalnum(byte) ? isupper(byte) && !allows_capitals
                          : !is_inside || !byte || !strchr(inner, byte))
            return false;
    }
    return word.size > 0;
}

bool name_is_dns_label(struct text name)
{
    return is_word(name, "-", false);
}

bool name_is_dns_subdomain(struct text name)
{
    do {
        if (!name_is_dns_label(text_cut(&name, '.')))
            return false;
    } while (name.data);
    return true;
}

bool name_is_label_value(struct text value)
{
    return !value.size || (value.size <= 63 && is_word(value, "-_.", true));
}

bool name_is_label_key(struct text key)
{
    struct text prefix = name_group(key), name = name_version(key);
    bool has_prefix = name.size < key.size;
    return name.size && name_is_label_value(name) &&
           (!has_prefix || (prefix.size <= 253 && name_is_dns_subdomain(prefix)));
}

struct text name_group(struct text api_version)
{
    struct text first = text_cut(&api_version, '/');
    return api_version.data ? first : TEXT("");
}

struct text name_version(struct text api_version)
{
    struct text first = text_cut(&api_version, '/');
    return api_version.data ? api_version : first;
}

char *name_generate(const char *stem, uint64_t *random)
{
    static const char letters[] = "bcdfghjklmnpqrstvwxz2456789";
    struct buffer name = {0};
    buffer_printf(&name, "%.58s", stem);
    for (int i = 0; i < 5; i++)
        buffer_put(&name, letters[random_next(random) % (sizeof letters - 1)]);
    return buffer_take(&name);
}

char *name_key(const char *namespace, const char *name)
{
    struct buffer key = {0};
    buffer_add(&key, namespace);
    buffer_separate(&key, "/");
    buffer_add(&key, name);
    return buffer_take(&key);
}

char *name_key_of(struct text object)
{
    AUTO_FREE char *namespace = json_get_string(object, "metadata.namespace");
    AUTO_FREE char *name = json_get_string(object, "metadata.name");
    return name_key(namespace, name);
}

void name_collection_path(struct buffer *out, struct text api_version, struct text namespace,
                          struct text plural)
{
    buffer_printf(out, "/%s/%.*s/", name_group(api_version).size ? "apis" : "api",
                  TEXT_ARG(api_version));
    if (namespace.size) {
        buffer_add(out, "namespaces/");
        url_encode(out, namespace);
        buffer_put(out, '/');
    }
    buffer_append(out, plural);
}
