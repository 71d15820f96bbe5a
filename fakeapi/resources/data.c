#include "fakeapi/resources/data.h"

#include "common/base/encoding.h"

enum { LARGEST_DATA = 1024 * 1024 };

void secret_complete(UNUSED const struct request *request, tree *secret)
{
    tree *plain = tree_get(secret, "stringData");
    if (!plain)
        return;
    TREE_MEMBERS (key, value, plain) {
        AUTO_BUFFER encoded = {0};
        size_t size = (size_t)json_object_get_string_len(value);
        base64_encode(&encoded, (struct text){json_object_get_string(value), size});
        rules_set_entry(secret, "data", key, buffer_string(&encoded));
    }
    tree_set(secret, "stringData", NULL);
}

/* Returns how many bytes the values hold. */
static size_t check_entries(struct validator *self, tree *object, tree *old, const char *path,
                            bool is_base64)
{
    tree *entries = tree_get(object, path);
    size_t size = 0;
    if (json_object_get_boolean(tree_get(old, "immutable")) &&
        !json_object_equal(entries, tree_get(old, path)))
        field_error(self, FIELD_FORBIDDEN, path, "field is immutable when `immutable` is set");
    if (!tree_is_object(entries))
        return 0;
    TREE_MEMBERS (key, value, entries) {
        validate_word(self, AT("%s[%s]", path, key), key, problem_as_file);
        size_t length = (size_t)json_object_get_string_len(value);
        size += is_base64 ? strcspn(tree_string(value, ""), "=") * 3 / 4 : length;
    }
    return size;
}

static void check_seal(struct validator *self, tree *object, tree *old)
{
    if (json_object_get_boolean(tree_get(old, "immutable")) &&
        !json_object_get_boolean(tree_get(object, "immutable")))
        field_error(self, FIELD_FORBIDDEN, "immutable",
                    "field is immutable when `immutable` is set");
}

void config_map_check(struct validator *self, tree *map, tree *old)
{
    check_seal(self, map, old);
    if (check_entries(self, map, old, "data", false) +
            check_entries(self, map, old, "binaryData", true) >
        LARGEST_DATA)
        field_error(self, FIELD_TOO_LONG, "[]", "may not be more than %d bytes", LARGEST_DATA);
    if (!tree_is_object(tree_get(map, "data")))
        return;
    TREE_MEMBERS (key, value, tree_get(map, "data"))
        if (value && tree_member(tree_get(map, "binaryData"), key))
            field_error(self, FIELD_INVALID, AT("data[%s]", key),
                        "\"%s\": duplicate of key present in binaryData", key);
}

void secret_check(struct validator *self, tree *secret, tree *old)
{
    static const struct {
        const char *type, *path, *key, *other_key;
    } needs[] = {
        {"kubernetes.io/tls", "data", "tls.crt", ""},
        {"kubernetes.io/tls", "data", "tls.key", ""},
        {"kubernetes.io/basic-auth", "data", "username", "password"},
        {"kubernetes.io/basic-auth", "data", "password", "username"},
        {"kubernetes.io/ssh-auth", "data", "ssh-privatekey", ""},
        {"kubernetes.io/dockercfg", "data", ".dockercfg", ""},
        {"kubernetes.io/dockerconfigjson", "data", ".dockerconfigjson", ""},
        {"kubernetes.io/service-account-token", "metadata.annotations",
         "kubernetes.io/service-account.name", ""},
    };
    check_seal(self, secret, old);
    if (check_entries(self, secret, old, "data", true) > LARGEST_DATA)
        field_error(self, FIELD_TOO_LONG, "data", "may not be more than %d bytes", LARGEST_DATA);
    ARRAY_EACH (need, needs) {
        tree *entries = tree_get(secret, need->path);
        if (string_equal(tree_string(secret, "type"), need->type) &&
            !tree_member(entries, need->key) && !tree_member(entries, need->other_key))
            field_required(self, AT("%s[%s]", need->path, need->key));
    }
}
