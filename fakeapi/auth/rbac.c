#include "fakeapi/auth/rbac.h"

#include "common/kube/names.h"

void grants_free(struct grants *grants)
{
    free(grants->list.items);
    string_list_free(&grants->errors);
}

/* The objects of a collection whose keys start with `prefix`: those that are stored, and the
 * defaults that none of those replaces. The caller frees the list. */
static object_list list_policy(struct fakeapi *api, const char *name, const char *prefix)
{
    const struct collection *collection = store_collection(&api->store, name);
    object_list objects = {0};
    MAP_EACH_UNDER (entry, &collection->entries, prefix) {
        struct object *object = store_entry_at(entry, api->store.revision);
        if (object)
            object_list_add(&objects, object);
    }
    AUTO_FREE char *start = string_format("%s/%s", name, prefix);
    MAP_EACH_UNDER (entry, auth_defaults(api), start) {
        struct object *object = entry->value;
        if (!store_get(collection, object->key))
            object_list_add(&objects, object);
    }
    return objects;
}

static const struct object *find_role(struct fakeapi *api, const char *collection, const char *key)
{
    const struct object *stored = store_find(&api->store, collection, key);
    if (stored)
        return stored;
    AUTO_FREE char *full_key = string_format("%s/%s", collection, key);
    return map_get(auth_defaults(api), text_of(full_key));
}

static void add_rules(const struct object *role, struct grants *out)
{
    JSON_ELEMENTS (rule, json_get(role->json, "rules"))
        VECTOR_PUSH(&out->list, (struct grant){.rule = rule.value});
}

static bool selects(const struct object *role, const struct object *other)
{
    JSON_ELEMENTS (each, json_get(role->json, "aggregationRule.clusterRoleSelectors"))
        if (selector_object_holds(each.value, other->labels))
            return true;
    return false;
}

/* Adds what the controller manager would have copied into the role, through any number of others.
 */
static void add_aggregated(struct fakeapi *api, const struct object *role, struct grants *out)
{
    SCOPED(object_list_free) object_list others = list_policy(api, CLUSTER_ROLES, "");
    VECTOR(const struct object *) aggregators = {0};
    struct map seen = {0};
    VECTOR_PUSH(&aggregators, role);
    map_put(&seen, text_of(role->name), &seen);
    for (size_t i = 0; i < aggregators.count; i++) {
        VECTOR_EACH (other, &others) {
            if (!selects(aggregators.items[i], *other) ||
                map_put(&seen, text_of((*other)->name), &seen))
                continue;
            add_rules(*other, out);
            if (json_get((*other)->json, "aggregationRule").size)
                VECTOR_PUSH(&aggregators, *other);
        }
    }
    map_clear(&seen, NULL);
    free(aggregators.items);
}

bool rbac_grants_of_role(struct fakeapi *api, struct text reference, const char *namespace,
                         struct grants *out)
{
    bool is_local = text_is(json_get_word(reference, "kind"), "Role");
    AUTO_FREE char *name = json_get_string(reference, "name");
    AUTO_FREE char *key = name_key(is_local ? namespace : "", name);
    const struct object *role = find_role(api, is_local ? ROLES : CLUSTER_ROLES, key);
    if (!role) {
        VECTOR_PUSH(&out->errors, string_format("%s." RBAC_GROUP " \"%s\" not found",
                                                is_local ? "role" : "clusterrole", name));
        return false;
    }
    add_rules(role, out);
    if (!api->auth->options.skips_aggregation && json_get(role->json, "aggregationRule").size)
        add_aggregated(api, role, out);
    return true;
}

static bool names_user(struct text subject, const struct object *binding, const struct user *user)
{
    struct text kind = json_get_word(subject, "kind"), namespace, account;
    AUTO_FREE char *name = json_get_string(subject, "name");
    if (text_is(kind, "User"))
        return string_equal(name, user->name);
    if (text_is(kind, "Group"))
        return user_is_in(user, name);
    struct text home = json_get_word(subject, "namespace");
    return text_is(kind, "ServiceAccount") &&
           user_name_is_account(user->name, &namespace, &account) && text_is(account, name) &&
           text_equal(namespace, home.size ? home : text_of(binding->namespace));
}

static void add_binding(struct fakeapi *api, const struct object *binding, const struct user *user,
                        struct grants *out)
{
    JSON_ELEMENTS (subject, json_get(binding->json, "subjects")) {
        if (!names_user(subject.value, binding, user))
            continue;
        size_t first = out->list.count;
        rbac_grants_of_role(api, json_get(binding->json, "roleRef"), binding->namespace, out);
        for (size_t i = first; i < out->list.count; i++) {
            out->list.items[i].subject = subject.value;
            out->list.items[i].binding = binding;
        }
        return;
    }
}

void rbac_grants_of_user(struct fakeapi *api, const struct user *user, const char *namespace,
                         struct grants *out)
{
    SCOPED(object_list_free) object_list global = list_policy(api, CLUSTER_ROLE_BINDINGS, "");
    VECTOR_EACH (binding, &global)
        add_binding(api, *binding, user, out);
    if (!*namespace)
        return;
    AUTO_FREE char *prefix = string_format("%s/", namespace);
    SCOPED(object_list_free) object_list local = list_policy(api, ROLE_BINDINGS, prefix);
    VECTOR_EACH (binding, &local)
        add_binding(api, *binding, user, out);
}

static bool has_or_any(struct text rule, const char *list, const char *word)
{
    struct text words = json_get(rule, list);
    return json_has_string(words, "*") || json_has_string(words, word);
}

static bool has_path(struct text rule, const char *path)
{
    JSON_ELEMENTS (element, json_get(rule, "nonResourceURLs")) {
        AUTO_FREE char *url = json_get_string(element.value, "");
        size_t size = strlen(url), stem = size;
        while (stem && url[stem - 1] == '*')
            stem--;
        if (stem < size ? !strncmp(path, url, stem) : string_equal(path, url))
            return true;
    }
    return false;
}

static bool has_resource(struct text rule, const struct access *access)
{
    if (string_equal(access->subresource, ""))
        return has_or_any(rule, "resources", access->resource);
    AUTO_FREE char *whole =
        string_format("%.*s/%s", TEXT_ARG(text_of(access->resource)), access->subresource);
    AUTO_FREE char *of_any = string_format("*/%s", access->subresource);
    return has_or_any(rule, "resources", whole) ||
           json_has_string(json_get(rule, "resources"), of_any);
}

static bool allows(struct text rule, const struct access *access)
{
    if (!has_or_any(rule, "verbs", access->verb))
        return false;
    if (access->path)
        return has_path(rule, access->path);
    struct text names = json_get(rule, "resourceNames");
    return has_or_any(rule, "apiGroups", access->group) && has_resource(rule, access) &&
           (json_is_empty(names) || json_has_string(names, access->name));
}

const struct grant *grants_find(const struct grants *grants, const struct access *access)
{
    VECTOR_EACH (grant, &grants->list)
        if (allows(grant->rule, access))
            return grant;
    return NULL;
}

void grants_write_errors(const struct grants *grants, struct buffer *out)
{
    AUTO_BUFFER joined = {0};
    struct map seen = {0};
    VECTOR_EACH (error, &grants->errors) {
        if (!map_put(&seen, text_of(*error), *error)) {
            buffer_separate(&joined, ", ");
            buffer_add(&joined, *error);
        }
    }
    buffer_printf(out, seen.count > 1 ? "[%s]" : "%s", buffer_string(&joined));
    map_clear(&seen, NULL);
}
