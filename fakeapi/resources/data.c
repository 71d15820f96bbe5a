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
        base64_encode(&encoded, tree_as_text(value));
        rules_set_entry(secret, "data", key, buffer_string(&encoded));
    }
    tree_set(secret, "stringData", NULL);
}

static bool is_sealed(const struct validator *self, tree *old)
{
    enum { IMMUTABLE_SINCE = 19 };
    return tree_is_true(old, "immutable") && validator_release(self) >= IMMUTABLE_SINCE;
}

/* Returns how many bytes the values hold. */
static size_t check_entries(struct validator *self, tree *object, tree *old, const char *path,
                            bool is_base64)
{
    tree *entries = tree_get(object, path);
    size_t size = 0;
    if (is_sealed(self, old) && !tree_equal(entries, tree_get(old, path)))
        field_error(self, FIELD_FORBIDDEN, path, "field is immutable when `immutable` is set");
    if (!tree_is_object(entries))
        return 0;
    TREE_MEMBERS (key, value, entries) {
        validate_word(self, AT("%s[%s]", path, key), key, problem_as_file);
        size_t length = tree_as_text(value).size;
        size += is_base64 ? strcspn(tree_string(value, ""), "=") * 3 / 4 : length;
    }
    return size;
}

static void check_seal(struct validator *self, tree *object, tree *old)
{
    if (is_sealed(self, old) && !tree_as_bool(tree_get(object, "immutable")))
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

/* A dump's secrets may have been redacted. */
static void check_content(struct validator *self, tree *secret)
{
    static const struct {
        const char *type, *key;
    } documents[] = {{"kubernetes.io/dockercfg", ".dockercfg"},
                     {"kubernetes.io/dockerconfigjson", ".dockerconfigjson"}};
    ARRAY_EACH (row, documents) {
        tree *value = tree_member(tree_get(secret, "data"), row->key);
        if (!value || !tree_is_among(secret, "type", row->type) || self->request->is_internal)
            continue;
        AUTO_BUFFER bytes = {0};
        struct error ignored;
        base64_decode(&bytes, text_of(tree_string(value, "")));
        struct text json = buffer_text(&bytes);
        if (!json_validate(&json, &ignored) ||
            (json_kind(json) != JSON_OBJECT && json_kind(json) != JSON_NULL))
            field_refuse(self, FIELD_INVALID, AT("data[%s]", row->key), NULL,
                         "must be a JSON object");
    }
}

void secret_check(struct validator *self, tree *secret, tree *old)
{
    static const struct {
        const char *type, *path, *key, *other_key;
        bool may_be_empty;
    } needs[] = {
        {"kubernetes.io/tls", "data", "tls.crt", "", true},
        {"kubernetes.io/tls", "data", "tls.key", "", true},
        {"kubernetes.io/basic-auth", "data", "username", "password", true},
        {"kubernetes.io/basic-auth", "data", "password", "username", true},
        {"kubernetes.io/ssh-auth", "data", "ssh-privatekey", "", false},
        {"kubernetes.io/dockercfg", "data", ".dockercfg", "", true},
        {"kubernetes.io/dockerconfigjson", "data", ".dockerconfigjson", "", true},
        {"kubernetes.io/service-account-token", "metadata.annotations",
         "kubernetes.io/service-account.name", "", false},
    };
    check_seal(self, secret, old);
    check_content(self, secret);
    if (check_entries(self, secret, old, "data", true) > LARGEST_DATA)
        field_error(self, FIELD_TOO_LONG, "data", "may not be more than %d bytes", LARGEST_DATA);
    ARRAY_EACH (need, needs) {
        tree *entries = tree_get(secret, need->path);
        tree *value = tree_member(entries, need->key);
        bool is_there = need->may_be_empty || self->request->is_internal
                            ? value || (*need->other_key && tree_member(entries, need->other_key))
                            : *tree_string(value, "");
        if (tree_is_among(secret, "type", need->type) && !is_there)
            field_required(self, AT("%s[%s]", need->path, need->key));
    }
}
