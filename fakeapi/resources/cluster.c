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
        tree_append(namespace, "spec.finalizers", tree_new_string("kubernetes"));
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

void namespace_check(struct validator *self, tree *namespace, UNUSED tree *old)
{
    const char *phase =
        tree_get(namespace, "metadata.deletionTimestamp") ? "Terminating" : "Active";
    if (rules_is_status(self->request) && !tree_is_among(namespace, "status.phase", phase))
        field_invalid(self, "status.Phase", tree_get(namespace, "status.phase"),
                      AT("must be %s, as `deletionTimestamp` says", phase));
}

/* The single range wins over a list that disagrees with it. */
void node_complete(const struct request *request, tree *node)
{
    tree *ranges = tree_get(node, "spec.podCIDRs");
    tree *first = tree_length(ranges) ? tree_element(ranges, 0) : NULL;
    if (*tree_string(first, ""))
        tree_default(node, "spec.podCIDR", tree_copy(first));
    tree *single = tree_get(node, "spec.podCIDR");
    if (!single || tree_same(single, first))
        return;
    tree_set(node, "spec.podCIDRs", NULL);
    rules_default_spec(request, node, tree_format("{'podCIDRs':[%s]}", tree_string(single, "")));
}

/* The real server does report them under the metadata. */
static void check_taints(struct validator *self, tree *taints)
{
    const struct type *type = schema_type(self->request->view.schema, "core/v1.Taint");
    WORD_SET(seen);
    TREE_ELEMENTS (taint, taints) {
        size_t mark = validator_enter(self, AT("metadata.taints[%zu]", taint_index));
        validate_typed(self, type, taint);
        if (word_set_repeats(&seen,
                             AT("%s:%s", tree_string(taint, "effect"), tree_string(taint, "key"))))
            field_error_with_value(self, FIELD_DUPLICATE, "", taint,
                                   "taints must be unique by key and effect pair");
        validator_leave(self, mark);
    }
}

void node_check(struct validator *self, tree *node, tree *old)
{
    enum { DUAL_STACK_SINCE = 21 };
    const char *const set_once[] = {validator_release(self) >= DUAL_STACK_SINCE ? "spec.podCIDRs"
                                                                                : "spec.podCIDR",
                                    "spec.providerID"};
    check_taints(self, tree_get(node, "spec.taints"));
    ARRAY_EACH (path, set_once)
        if (tree_get(old, *path) && !tree_same_at(old, node, *path))
            field_error(self, FIELD_FORBIDDEN, *path,
                        "node updates may not change it once it is set");
}

/* Its generation never moves on. */
bool priority_class_prepare(UNUSED struct request *request, tree *class, tree *old)
{
    if (!old)
        tree_default(class, "metadata.generation", tree_new_integer(1));
    return true;
}

void priority_class_check(struct validator *self, tree *class, tree *old)
{
    enum { HIGHEST_FOR_USERS = 1000 * 1000 * 1000 };
    static const struct {
        const char *name;
        int64_t value;
    } reserved[] = {{"system-cluster-critical", 2000000000}, {"system-node-critical", 2000001000}};
    const char *name = tree_string(class, "metadata.name");
    int64_t value = tree_integer(class, "value", 0);
    bool is_known = false;
    ARRAY_EACH (row, reserved)
        is_known |= string_equal(name, row->name) && value == row->value &&
                    !tree_is_true(class, "globalDefault");
    if (old || is_known)
        return;
    if (text_starts(text_of(name), "system-"))
        field_error(self, FIELD_FORBIDDEN, "metadata.name", "the prefix 'system-' is reserved");
    else if (value > HIGHEST_FOR_USERS)
        field_error(self, FIELD_FORBIDDEN, "value",
                    "maximum allowed value of a user defined priority is %d", HIGHEST_FOR_USERS);
}

static bool has_all(tree *words, tree *wanted)
{
    WORD_SET(present);
    TREE_ELEMENTS (word, words)
        word_set_repeats(&present, tree_string(word, ""));
    TREE_ELEMENTS (word, wanted)
        if (!map_get(&present, text_of(tree_string(word, ""))))
            return false;
    return true;
}

void quota_check(struct validator *self, tree *quota, tree *old)
{
    tree *scopes = tree_get(quota, "spec.scopes"), *before = tree_get(old, "spec.scopes");
    if (old && (!has_all(scopes, before) || !has_all(before, scopes)))
        field_invalid(self, "spec.scopes", scopes, "field is immutable");
}

void event_check(struct validator *self, tree *event, UNUSED tree *old)
{
    const char *path =
        *self->request->resource->group ? "regarding.namespace" : "involvedObject.namespace";
    const char *theirs = tree_string(event, path), *own = self->request->namespace;
    bool is_timed = tree_get(event, "eventTime");
    if (*theirs ? !is_timed && !string_equal(theirs, own)
                : !text_in_list(text_of(own), is_timed ? "default,kube-system" : "default"))
        field_error(self, FIELD_INVALID, "involvedObject.namespace",
                    "\"%s\": does not match event.namespace", theirs);
}

void ingress_check(struct validator *self, tree *ingress, tree *old)
{
    enum { MAY_AGREE_SINCE = 27 };
    tree *said =
        tree_member(tree_get(ingress, "metadata.annotations"), "kubernetes.io/ingress.class");
    tree *named = tree_get(ingress, "spec.ingressClassName");
    if (!old && said && named && !self->request->is_internal &&
        (!tree_same(said, named) || validator_release(self) < MAY_AGREE_SINCE))
        field_invalid(self, "annotations.kubernetes.io/ingress.class", said,
                      "must agree with `ingressClassName`");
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

void limit_range_complete(const struct request *request, tree *range)
{
    if (request->verb == VERB_CREATE && !tree_get(range, "metadata.generateName") &&
        !tree_get(range, "metadata.name"))
        tree_set_string(range, "metadata.name", fakeapi_new_uid(request->api, NO_TEXT).text);
    TREE_ELEMENTS (limit, tree_get(range, "spec.limits")) {
        if (!string_equal(tree_string(limit, "type"), "Container"))
            continue;
        inherit(limit, "default", "max");
        inherit(limit, "defaultRequest", "default");
        inherit(limit, "defaultRequest", "min");
    }
}
