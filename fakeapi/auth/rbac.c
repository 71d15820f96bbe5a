#include "fakeapi/auth/rbac.h"

#include "common/kube/names.h"

void grants_free(struct grants *grants)
{
    free(grants->list.items);
    string_list_free(&grants->errors);
}

/* Adds the defaults whose keys start with `prefix`, unless a stored object replaces them. */
static void add_defaults(struct fakeapi *api, const struct collection *collection,
                         const char *prefix, object_list *objects)
{
    AUTO_FREE char *start = string_format("%s/%s", collection->name, prefix);
    MAP_EACH_UNDER (entry, auth_defaults(api), start) {
        struct object *object = entry->value;
        if (!store_get(collection, object->key))
            object_list_add(objects, object);
    }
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

/* Those whose rules the controller manager would have copied into the role, through any number of
 * others. */
static void find_aggregated(struct fakeapi *api, const struct object *role, object_list *found)
{
    const struct collection *roles = store_collection(&api->store, CLUSTER_ROLES);
    SCOPED(object_list_free) object_list others = store_list(roles);
    add_defaults(api, roles, "", &others);
    VECTOR(const struct object *) aggregators = {0};
    struct map seen = {0};
    VECTOR_PUSH(&aggregators, role);
    map_put(&seen, text_of(role->name), &seen);
    for (size_t i = 0; i < aggregators.count; i++) {
        VECTOR_EACH (other, &others) {
            if (!selects(aggregators.items[i], *other) ||
                map_put(&seen, text_of((*other)->name), &seen))
                continue;
            object_list_add(found, *other);
            if (json_get((*other)->json, "aggregationRule").size)
                VECTOR_PUSH(&aggregators, *other);
        }
    }
    map_clear(&seen, NULL);
    free(aggregators.items);
}

static void add_aggregated(struct fakeapi *api, const struct object *role, struct grants *out)
{
    struct auth *auth = api->auth;
    int64_t revision = collection_revision(store_collection(&api->store, CLUSTER_ROLES));
    if (auth->aggregated_at != revision)
        auth_forget_aggregated(auth);
    auth->aggregated_at = revision;
    struct map_entry *slot = map_slot(&auth->aggregated, text_of(role->key));
    if (!slot->value) {
        slot->value = NEW(object_list);
        find_aggregated(api, role, slot->value);
    }
    const object_list *others = slot->value;
    VECTOR_EACH (other, others)
        add_rules(*other, out);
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

/* The caller frees it. */
static char *subject_word(struct text kind, struct text name)
{
    return string_format("%.*s %.*s", TEXT_ARG(kind), TEXT_ARG(name));
}

static void add_subjects(const struct object *binding, string_list *words)
{
    JSON_ELEMENTS (subject, json_get(binding->json, "subjects")) {
        AUTO_FREE char *name = json_get_string(subject.value, "name");
        VECTOR_PUSH(words, subject_word(json_get_word(subject.value, "kind"), text_of(name)));
    }
}

/* The caller frees the list. */
static string_list words_of_user(const struct user *user)
{
    string_list words = {0};
    struct text namespace, account;
    VECTOR_PUSH(&words, subject_word(TEXT("User"), text_of(user->name)));
    if (user_name_is_account(user->name, &namespace, &account))
        VECTOR_PUSH(&words, subject_word(TEXT("ServiceAccount"), account));
    JSON_ELEMENTS (group, json_get(user->info, "groups")) {
        AUTO_FREE char *name = json_get_string(group.value, "");
        VECTOR_PUSH(&words, subject_word(TEXT("Group"), text_of(name)));
    }
    return words;
}

/* Those of one namespace, or for "" those of the cluster. */
static void add_bindings(struct fakeapi *api, const struct user *user, const char *namespace,
                         struct grants *out)
{
    const struct collection *collection =
        store_collection(&api->store, *namespace ? ROLE_BINDINGS : CLUSTER_ROLE_BINDINGS);
    struct lookup *lookup = *namespace ? &api->auth->bindings : &api->auth->cluster_bindings;
    lookup_update(lookup, collection, add_subjects);
    AUTO_FREE char *prefix = string_format("%s%s", namespace, *namespace ? "/" : "");
    SCOPED(string_list_free) string_list words = words_of_user(user);
    struct map stored = {0};
    VECTOR_EACH (word, &words)
        lookup_find(lookup, collection, *word, prefix, &stored);
    MAP_EACH (entry, &stored)
        add_binding(api, entry->value, user, out);
    map_clear(&stored, NULL);
    SCOPED(object_list_free) object_list defaults = {0};
    add_defaults(api, collection, prefix, &defaults);
    VECTOR_EACH (binding, &defaults)
        add_binding(api, *binding, user, out);
}

void rbac_grants_of_user(struct fakeapi *api, const struct user *user, const char *namespace,
                         struct grants *out)
{
    add_bindings(api, user, "", out);
    if (*namespace)
        add_bindings(api, user, namespace, out);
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
