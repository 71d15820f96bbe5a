#include "fakeapi/resources/cluster.h"

#include "fakeapi/request/state.h"

void namespace_complete(const struct request *request, tree *namespace)
{
    const char *name = tree_string(namespace, "metadata.name");
    if (*name && request->api->catalog.minor >= 21)
        rules_set_entry(namespace, "metadata.labels", "kubernetes.io/metadata.name", name);
}

bool namespace_prepare(struct request *request, tree *namespace, tree *old)
{
    namespace_complete(request, namespace); /* a generated name is new since then */
    if (!old && !tree_find(tree_get(namespace, "spec.finalizers"), "", "kubernetes"))
        tree_append(namespace, "spec.finalizers", json_object_new_string("kubernetes"));
    if (old && !string_equal(request->endpoint->subresource, "finalize"))
        tree_adopt(namespace, "spec", old);
    return true;
}

bool limit_range_prepare(struct request *request, tree *range, UNUSED tree *old)
{
    tree *limits = tree_get(range, "spec.limits");
    if (tree_find(limits, "type", "Pod") || tree_find(limits, "type", "PersistentVolumeClaim"))
        request_warn(request, "kubetape applies only limits of the type Container");
    return true;
}

bool namespace_begin_deletion(struct request *request, tree *namespace)
{
    const char *name = tree_string(namespace, "metadata.name");
    if (text_in_list(text_of(name), "default,kube-system,kube-public"))
        return status_forbidden(request, status_details_of(request, name),
                                "this namespace may not be deleted");
    tree_set(namespace, "metadata.deletionGracePeriodSeconds", NULL);
    tree_set_string(namespace, "status.phase", "Terminating");
    return true;
}

bool namespace_admits(struct request *request, const char *name)
{
    const char *where = request->namespace;
    if (!*where)
        return true;
    const struct object *namespace = store_find(&request->api->store, "namespaces", where);
    if (!namespace)
        return status_missing(request, (struct status_details){"", "namespaces", where});
    if (!object_is_terminating(namespace) || request->is_internal)
        return true;
    AUTO_FREE char *cause = string_format("namespace %s is being terminated", where);
    status_forbidden(request, status_details_of(request, name),
                     "unable to create new content in namespace %s because it is being terminated",
                     where);
    return status_add_cause(request, "NamespaceTerminating", cause, "metadata.namespace");
}

void node_complete(const struct request *request, tree *node)
{
    tree *ranges = tree_get(node, "spec.podCIDRs");
    if (tree_length(ranges))
        tree_default(node, "spec.podCIDR", tree_copy(json_object_array_get_idx(ranges, 0)));
    if (tree_get(node, "spec.podCIDR"))
        rules_default_spec(request, node,
                           tree_format("{'podCIDRs':[%s]}", tree_string(node, "spec.podCIDR")));
}

/* The real server does report them under the metadata. */
static void check_taints(struct validator *self, tree *taints)
{
    TREE_ELEMENTS (taint, taints) {
        size_t mark = validator_enter(self, AT("metadata.taints[%zu]", taint_index));
        validate_word(self, "key", tree_string(taint, "key"), problem_as_key);
        validate_word(self, "value", tree_string(taint, "value"), problem_as_value);
        if (*tree_string(taint, "effect"))
            validate_among(self, "effect", tree_get(taint, "effect"),
                           TEXT("NoSchedule,PreferNoSchedule,NoExecute"));
        else
            field_required(self, "effect");
        TREE_ELEMENTS (other, taints)
            if (other_index < taint_index &&
                json_object_equal(tree_get(other, "key"), tree_get(taint, "key")) &&
                json_object_equal(tree_get(other, "effect"), tree_get(taint, "effect")))
                field_error_with_value(self, FIELD_DUPLICATE, "", taint,
                                       "taints must be unique by key and effect pair");
        validator_leave(self, mark);
    }
}

void node_check(struct validator *self, tree *node, tree *old)
{
    static const char *const set_once[] = {"spec.podCIDRs", "spec.providerID"};
    check_taints(self, tree_get(node, "spec.taints"));
    ARRAY_EACH (path, set_once)
        if (tree_get(old, *path) && !json_object_equal(tree_get(old, *path), tree_get(node, *path)))
            field_error(self, FIELD_FORBIDDEN, *path,
                        "node updates may not change it once it is set");
}

void priority_class_check(struct validator *self, tree *class, tree *old)
{
    enum { HIGHEST_FOR_USERS = 1000 * 1000 * 1000 };
    int64_t value = tree_integer(class, "value", 0);
    if (value > HIGHEST_FOR_USERS &&
        !text_starts(text_of(tree_string(class, "metadata.name")), "system-"))
        field_error(self, FIELD_FORBIDDEN, "value",
                    "maximum allowed value of a user defined priority is %d", HIGHEST_FOR_USERS);
    if (old && value != tree_integer(old, "value", 0))
        field_error(self, FIELD_FORBIDDEN, "value", "may not be changed in an update.");
}

void policy_complete(UNUSED const struct request *request, tree *policy)
{
    tree_default(policy, "spec.policyTypes",
                 tree_parse(tree_get(policy, "spec.egress") ? TEXT("[\"Ingress\",\"Egress\"]")
                                                            : TEXT("[\"Ingress\"]")));
}

static void inherit(tree *limit, const char *heir, const char *source)
{
    if (!tree_is_object(tree_get(limit, source)))
        return;
    TREE_MEMBERS (name, amount, tree_get(limit, source))
        if (!tree_member(tree_get(limit, heir), name))
            rules_set_entry(limit, heir, name, tree_string(amount, ""));
}

void limit_range_complete(UNUSED const struct request *request, tree *range)
{
    TREE_ELEMENTS (limit, tree_get(range, "spec.limits")) {
        if (!string_equal(tree_string(limit, "type"), "Container"))
            continue;
        inherit(limit, "default", "max");
        inherit(limit, "defaultRequest", "default");
        inherit(limit, "defaultRequest", "min");
    }
}
