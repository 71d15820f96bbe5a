#include "fakeapi/admission/quota.h"

#include "fakeapi/admission/usage.h"
#include "fakeapi/request/route.h"
#include "fakeapi/request/state.h"

static bool is_within(const struct resource *resource, tree *object, tree *quota)
{
    TREE_ELEMENTS (scope, tree_get(quota, "spec.scopes")) {
        AUTO_TREE *requirement =
            tree_format("{'scopeName':%s,'operator':'Exists'}", tree_string(scope, ""));
        if (!usage_is_in_scope(resource, object, requirement))
            return false;
    }
    TREE_ELEMENTS (requirement, tree_get(quota, "spec.scopeSelector.matchExpressions"))
        if (!usage_is_in_scope(resource, object, requirement))
            return false;
    return true;
}

/* The sorted names of the quota's entries that the resource counts against. The caller frees them.
 */
static string_list concerned_names(const struct resource *resource, tree *quota)
{
    string_list names = {0};
    tree *hard = tree_get(quota, "status.hard");
    if (!tree_is_object(hard))
        return names;
    TREE_MEMBERS (name, limit, hard)
        if (limit && usage_concerns(resource, text_of(name)))
            VECTOR_PUSH(&names, string_copy(name));
    string_list_sort(&names);
    return names;
}

static void join(struct buffer *out, const string_list *words)
{
    VECTOR_EACH (word, words)
        buffer_printf(out, "%s%s", word == words->items ? "" : ",", *word);
}

/* Under a quota for CPU or memory, each container must say how much it wants. */
static void find_unspecified(tree *pod, const char *name, struct buffer *out)
{
    static const char *const lists[] = {"spec.containers", "spec.initContainers"};
    struct text resource = text_of(name);
    const char *side = text_skip(&resource, "limits.") ? "resources.limits" : "resources.requests";
    text_skip(&resource, "requests.");
    if (!text_in_list(resource, "cpu,memory") || tree_get(pod, "spec.resources"))
        return;
    SCOPED(string_list_free) string_list silent = {0};
    ARRAY_EACH (list, lists)
        TREE_ELEMENTS (container, tree_get(pod, *list))
            if (!tree_member_at(tree_get(container, side), resource))
                VECTOR_PUSH(&silent, string_copy(tree_string(container, "name")));
    if (!silent.count)
        return;
    string_list_sort(&silent);
    buffer_separate(out, "; ");
    buffer_printf(out, "%s for: ", name);
    join(out, &silent);
}

static bool check_is_countable(const struct admission *admission, tree *quota,
                               const string_list *names)
{
    const char *quota_name = tree_string(quota, "metadata.name");
    AUTO_BUFFER unspecified = {0}, all = {0};
    VECTOR_EACH (name, names)
        find_unspecified(admission->object, *name, &unspecified);
    if (unspecified.size)
        return admission_forbid(admission, "failed quota: %s: must specify %s", quota_name,
                                unspecified.data);
    join(&all, names);
    VECTOR_EACH (name, names)
        if (!tree_member(tree_get(quota, "status.used"), *name))
            return admission_forbid(admission, "status unknown for quota: %s, resources: %s",
                                    quota_name, all.data);
    return true;
}

static void write_entry(struct buffer *out, const char *name, struct use use)
{
    buffer_separate(out, ",");
    buffer_printf(out, "%s=%s", name, quantity_format(use.amount, use.style).text);
}

static struct use use_in(const struct map *usage, const char *name)
{
    const struct use *use = map_get(usage, text_of(name));
    return use ? *use : (struct use){0};
}

/* Adds to what the tree says is used, or refuses. `before` is what the old object took of it. */
static bool charge(const struct admission *admission, tree *quota, const string_list *names,
                   const struct map *after, const struct map *before)
{
    tree *all_used = tree_get(quota, "status.used");
    AUTO_BUFFER requests = {0}, uses = {0}, limits = {0};
    VECTOR_EACH (name, names) {
        struct use more = use_in(after, *name), used = use_of(tree_member(all_used, *name));
        struct use limit = use_of(tree_member(tree_get(quota, "status.hard"), *name));
        more.amount -= use_in(before, *name).amount;
        if (more.amount <= 0)
            continue;
        if (used.amount + more.amount > limit.amount) {
            write_entry(&requests, *name, more);
            write_entry(&uses, *name, used);
            write_entry(&limits, *name, limit);
        }
        struct short_string sum =
            quantity_format(used.amount + more.amount, used.amount ? used.style : more.style);
        tree_put(all_used, *name, tree_new_string(sum.text));
    }
    if (!requests.size)
        return true;
    return admission_forbid(admission, "exceeded quota: %s, requested: %s, used: %s, limited: %s",
                            tree_string(quota, "metadata.name"), requests.data, uses.data,
                            limits.data);
}

static bool admit_under(const struct admission *admission, tree *quota)
{
    const struct resource *resource = admission->request->resource;
    SCOPED(string_list_free) string_list names = concerned_names(resource, quota);
    if (!names.count || !is_within(resource, admission->object, quota))
        return true;
    struct map after = {0}, before = {0};
    usage_measure(resource, admission->object, &after);
    if (admission->old && is_within(resource, admission->old, quota))
        usage_measure(resource, admission->old, &before);
    bool ok = check_is_countable(admission, quota, &names) &&
              charge(admission, quota, &names, &after, &before);
    map_clear(&after, free);
    map_clear(&before, free);
    return ok;
}

static void save_status(struct fakeapi *api, tree *quota)
{
    AUTO_FREE char *target = string_format("/api/v1/namespaces/%s/resourcequotas/%s/status",
                                           tree_string(quota, "metadata.namespace"),
                                           tree_string(quota, "metadata.name"));
    AUTO_BUFFER json = {0};
    tree_print(&json, quota);
    struct request *request = request_new_internal(api, AUTHOR_SERVER, "PUT", target);
    if (request_route(request) && request_decode(request, "application/json", buffer_text(&json)))
        api->execute(request);
    request_free(request);
}

/* Whether the write can change what is used. */
static bool is_counted(const struct admission *admission)
{
    const struct request *request = admission->request;
    struct text storage = text_of(request->resource->storage);
    const char *subresource = request->endpoint->subresource;
    if (!admission->object || !*request->namespace || !resource_allows(request->resource, "get"))
        return false;
    if (*subresource)
        return text_is(storage, "pods") && string_equal(subresource, "resize");
    if (admission->old && text_is(storage, "pods"))
        return !tree_get(admission->old, "spec.activeDeadlineSeconds") !=
               !tree_get(admission->object, "spec.activeDeadlineSeconds");
    return admission->old ? text_in_list(storage, "services,persistentvolumeclaims")
                          : !text_is(storage, "events");
}

bool quota_validate(struct admission *admission)
{
    if (!is_counted(admission))
        return true;
    struct fakeapi *api = admission->request->api;
    SCOPED(object_list_free)
    object_list stored = store_list_in(store_collection(&api->store, "resourcequotas"),
                                       admission->request->namespace);
    AUTO_TREE *quotas = tree_new_array();
    VECTOR_EACH (each, &stored)
        tree_push(quotas, tree_parse((*each)->json));
    TREE_ELEMENTS (quota, quotas)
        if (!admit_under(admission, quota))
            return false;
    if (!admission->is_dry_run)
        TREE_ELEMENTS (quota, quotas)
            save_status(api, quota); /* one that is unchanged stays as it is */
    return true;
}
