#include "fakeapi/auth/writes.h"

#include "fakeapi/auth/authorize.h"
#include "fakeapi/request/status.h"

/* Each combination of a rule's verbs, groups, resources and names is looked at alone. */
enum { MOST_PERMISSIONS = 100000 };

/* Compares what a write grants with what its user holds. */
struct comparison {
    struct grants held;
    struct map missing; /* the start of a rule as Go prints it, to a buffer of its verbs */
    size_t count;
};

static void free_verbs(void *verbs)
{
    buffer_free(verbs);
    free(verbs);
}

static void comparison_free(struct comparison *self)
{
    grants_free(&self->held);
    map_clear(&self->missing, free_verbs);
}

static void compare_one(struct comparison *self, const struct access *access)
{
    self->count++;
    if (grants_find(&self->held, access))
        return;
    AUTO_BUFFER start = {0};
    if (access->path) { /* these are not joined, so the verb keeps them apart */
        buffer_printf(&start, "{NonResourceURLs:[\"%s\"], \n%s", access->path, access->verb);
    } else {
        buffer_printf(&start, "{APIGroups:[\"%s\"], Resources:[\"%s%s%s\"], ", access->group,
                      access->resource, access->subresource ? "/" : "",
                      access->subresource ? access->subresource : "");
        if (access->name)
            buffer_printf(&start, "ResourceNames:[\"%s\"], ", access->name);
    }
    struct map_entry *entry = map_slot(&self->missing, buffer_text(&start));
    if (!entry->value)
        entry->value = NEW(struct buffer);
    buffer_separate(entry->value, " ");
    buffer_printf(entry->value, "\"%s\"", access->verb);
}

/* For each verb of the rule, and each of its names. */
static void compare_verbs(struct comparison *self, tree *rule, struct access access)
{
    tree *names = access.path ? NULL : tree_get(rule, "resourceNames");
    TREE_ELEMENTS (verb, tree_get(rule, "verbs")) {
        access.verb = tree_string(verb, "");
        if (!tree_length(names))
            compare_one(self, &access);
        TREE_ELEMENTS (name, names) {
            access.name = tree_string(name, "");
            compare_one(self, &access);
        }
    }
}

static double count_permissions(tree *rule)
{
    double resources = (double)tree_length(tree_get(rule, "apiGroups")) *
                       (double)tree_length(tree_get(rule, "resources")) *
                       (double)MAX(tree_length(tree_get(rule, "resourceNames")), 1);
    return (resources + (double)tree_length(tree_get(rule, "nonResourceURLs"))) *
           (double)MAX(tree_length(tree_get(rule, "verbs")), 1);
}

/* Returns false if that would pass the limit. */
static bool compare_rule(struct comparison *self, tree *rule)
{
    if ((double)self->count + count_permissions(rule) > MOST_PERMISSIONS)
        return false;
    TREE_ELEMENTS (group, tree_get(rule, "apiGroups")) {
        TREE_ELEMENTS (resource, tree_get(rule, "resources")) {
            AUTO_FREE char *plural = string_copy(tree_string(resource, ""));
            char *subresource = plural;
            strsep(&subresource, "/");
            compare_verbs(self, rule,
                          (struct access){.group = tree_string(group, ""),
                                          .resource = plural,
                                          .subresource = subresource});
        }
    }
    TREE_ELEMENTS (url, tree_get(rule, "nonResourceURLs"))
        compare_verbs(self, rule, (struct access){.path = tree_string(url, "")});
    return true;
}

static void explain(const struct comparison *self, const struct user *user, struct buffer *out)
{
    AUTO_BUFFER groups = {0};
    JSON_ELEMENTS (group, json_get(user->info, "groups")) {
        buffer_separate(&groups, " ");
        buffer_append(&groups, group.value);
    }
    buffer_printf(out,
                  "user \"%s\" (groups=[%s]) is attempting to grant RBAC permissions not currently "
                  "held:",
                  user->name, buffer_string(&groups));
    MAP_EACH (entry, &self->missing) {
        struct text key = entry->key, start = text_cut(&key, '\n');
        buffer_printf(out, "\n%.*sVerbs:[%s]}", TEXT_ARG(start), buffer_string(entry->value));
    }
}

/* Appends to `why` unless the user holds all of an array of rules. */
static void find_escalation(const struct request *request, tree *rules, struct buffer *why)
{
    SCOPED(comparison_free) struct comparison self = {0};
    rbac_grants_of_user(request->api, request->user, request->namespace, &self.held);
    TREE_ELEMENTS (rule, rules) {
        if (!compare_rule(&self, rule)) {
            buffer_printf(why, "kubetape compares at most %d permissions with those of a user",
                          MOST_PERMISSIONS);
            return;
        }
    }
    if (self.missing.count)
        explain(&self, request->user, why);
}

static bool refuse(struct request *request, tree *object, const char *why)
{
    request->lacks_permission = true;
    return status_forbidden(
        request, status_details_of(request, tree_string(object, "metadata.name")), "%s", why);
}

static bool may(const struct request *request, const char *verb, const char *resource,
                const char *name)
{
    struct access access = {.user = request->user,
                            .verb = verb,
                            .group = RBAC_GROUP,
                            .resource = resource,
                            .namespace = request->namespace,
                            .name = name};
    return auth_allows(request->api, &access, NULL);
}

static bool aggregates(tree *role)
{
    return tree_length(tree_get(role, "aggregationRule.clusterRoleSelectors"));
}

static bool check_role(struct request *request, tree *role, tree *old)
{
    if (may(request, "escalate", request->resource->plural, request->name))
        return true;
    AUTO_BUFFER why = {0};
    find_escalation(request, tree_get(role, "rules"), &why);
    if (why.size)
        return refuse(request, role, why.data);
    if (!aggregates(role) && !aggregates(old))
        return true;
    AUTO_TREE *everything = tree_format("[{'verbs':['*'],'apiGroups':['*'],'resources':['*']},"
                                        "{'verbs':['*'],'nonResourceURLs':['*']}]");
    find_escalation(request, everything, &why);
    if (why.size)
        return refuse(request, role,
                      "must have cluster-admin privileges to use the aggregationRule");
    return true;
}

static bool check_binding(struct request *request, tree *binding)
{
    const char *name = tree_string(binding, "roleRef.name");
    bool is_local = string_equal(tree_string(binding, "roleRef.kind"), "Role");
    if (may(request, "bind", is_local ? "roles" : "clusterroles", name))
        return true;
    AUTO_BUFFER reference = {0}, why = {0};
    tree_print(&reference, tree_get(binding, "roleRef"));
    SCOPED(grants_free) struct grants granted = {0};
    if (!rbac_grants_of_role(request->api, buffer_text(&reference), request->namespace, &granted))
        return status_missing(request, status_details_of(request, name));
    AUTO_TREE *rules = tree_new_array();
    VECTOR_EACH (grant, &granted.list)
        tree_push(rules, tree_parse(grant->rule));
    find_escalation(request, rules, &why);
    return !why.size || refuse(request, binding, why.data);
}

/* Whether it changes no more than a garbage collector would. */
static bool is_collecting(tree *object, tree *old)
{
    static const char *const paths[] = {"rules",   "aggregationRule", "subjects",
                                        "roleRef", "metadata.labels", "metadata.annotations"};
    ARRAY_EACH (path, paths)
        if (!tree_equal(tree_get(object, *path), tree_get(old, *path)))
            return false;
    return old;
}

bool auth_check_write(struct request *request, tree *object, tree *old)
{
    const struct resource *resource = request->resource;
    if (request->is_internal || user_is_in(request->user, MASTERS))
        return true;
    struct access creation = {.user = request->user,
                              .verb = "create",
                              .group = resource->group,
                              .resource = resource->plural,
                              .namespace = request->namespace,
                              .name = request->name};
    if (!old && request->verb != VERB_CREATE && !auth_require(request, &creation))
        return false;
    if (!string_equal(resource->group, RBAC_GROUP) || is_collecting(object, old))
        return true;
    return text_ends(text_of(resource->kind), "Binding") ? check_binding(request, object)
                                                         : check_role(request, object, old);
}
